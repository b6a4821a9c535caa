// The stored form of an index's coarse level (kernels/search/coarse.hpp), and making it from codes.
#pragma once

#include "core/search/codes.hpp"
#include "kernels/search/coarse.hpp"

namespace poseseek {

// A section is its centroids, (planes, kCentroids) codes padded to whole vectors, and then
// kSectionTiles of (subspaces / 2, kCoarseTileFrames) bytes. The low four bits of a byte belong to
// the even subspace.
class CoarseLayout {
 public:
  // `weights` say how much each feature usually counts.
  CoarseLayout(Codebook codebook, std::span<const float> weights, double fps);

  const Codebook& codebook() const { return codebook_; }
  Size pool() const { return pool_; }  // the frames in a pooled frame
  Size subspace_planes() const { return subspace_planes_; }
  Size subspaces() const { return ceil_div(codebook_.planes(), subspace_planes_); }
  Size section_frames() const { return pool_ * kSectionFrames; }
  Size tile_offset(Size tile) const {
    return padded<Code>(codebook_.planes() * kCentroids) +
           tile * ceil_div(subspaces(), 2) * kCoarseTileFrames;
  }
  Size section_bytes() const { return tile_offset(kSectionTiles); }

  // Writes the sections that cover these tiles of codes. The last may reach beyond them.
  void encode(const Code* codes, Size tiles, std::uint8_t* sections, Execution& execution) const;

 private:
  struct Workspace;
  void encode_section(const Code* codes, Size tiles, Workspace& work, std::uint8_t* section) const;

  Codebook codebook_;
  std::vector<float> weights_;  // of one code's difference, relative to the rest of its subspace
  Size pool_, subspace_planes_;
};

}  // namespace poseseek
