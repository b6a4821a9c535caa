// Features rounded to one byte each, called codes. An index stores them beside each shard (a file
// of recordings), and computes lower bounds on distances from them (bound.hpp).
#pragma once

#include <span>

#include "core/search/descriptor.hpp"
#include "kernels/search/bound.hpp"

namespace poseseek {

// A plane is one feature's codes over time. Code c stands for low + c * unit. Values outside that
// range are clamped, which can only shrink a difference, so bounds stay valid.
//
// If `paired`, features (a, b) are stored as a - b and a + b. Either differs by no more than
// |da| + |db|, and for a bone's (sine, cosine) one of them by nearly that, so one plane will do.
struct Codebook {
  std::vector<float> low, unit;
  bool paired;
  // Index format 1 stored whole tiles as (planes, kCodeFrames). Only lower_bounds reads those.
  Size plane_stride = kChunkFrames;

  Size planes() const { return std::ssize(low); }
  // The first plane of a chunk, among a shard's codes.
  const Code* chunk_at(const Code* codes, Size chunk) const {
    const Size frame = chunk * kChunkFrames, within = frame % plane_stride;
    return codes + (frame - within) * planes() + within;
  }
  // Throws unless it suits that many features.
  void check(Size features) const;
};

// A recording within a shard's frames.
struct Extent {
  Size first, count;
};

// Throws unless the extents rise and lie within the joints.
void check_extents(std::span<const Extent> extents, const Joints& joints);
Joints recording_at(const Joints& joints, const Extent& extent);

// Writes the tiles [first_tile, first_tile + tiles). Frames outside the extents are missing.
void encode(const Descriptor& descriptor, const Codebook& codebook, const Joints& joints,
            std::span<const Extent> extents, Size first_tile, Size tiles, Code* codes,
            Execution& execution);

}  // namespace poseseek
