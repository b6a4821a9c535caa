// Lower bounds on a pattern's distances, from a shard's codes (kernels/search/bound.hpp).
#pragma once

#include "core/search/code_query.hpp"
#include "core/search/pattern.hpp"

namespace poseseek {

// A pattern in levels. A bound is never above the distance that a scan would give.
class Bound {
 public:
  // Null for a pattern that has no useful bound: an interpolated pyramid, or a very long one.
  static std::shared_ptr<Bound> of(const Pattern<float>& pattern, const Codebook& codebook);

  // For the windows that end in tiles [first, stop), lowers bounds[end / kBoundFrames].
  void lower(const Code* codes, Size first, Size stop, float* bounds) const;

  Size planes() const { return stored_planes_; }
  Size warm_up_tiles() const { return ceil_div(longest_, kCodeFrames); }
  double nanoseconds_per_frame() const { return 2 + 0.0025 * static_cast<double>(query_.values()); }

 private:
  Bound(const Pattern<float>& pattern, const Codebook& codebook);

  Size rows_, longest_, stored_planes_;
  CodeQuery query_;
  double mean_factor_;
  // A pyramid has, for each length and row, the frames back from the window's end. An elastic
  // pattern has steps instead.
  std::vector<Size> back_;
  std::vector<StepRange<Level>> steps_;
  std::vector<Size> kept_;  // for each row, the columns that later tiles read
};

// One pass over `tiles` of codes for several searches. bounds[s] has an entry for every
// kBoundFrames, and receives the least over searches[s].
void lower_bounds(std::span<const std::vector<std::shared_ptr<const Bound>>> searches,
                  const Code* codes, Size tiles, std::span<float* const> bounds,
                  Execution& execution);

}  // namespace poseseek
