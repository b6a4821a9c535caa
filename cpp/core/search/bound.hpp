// Lower bounds on a pattern's distances, from a shard's codes (kernels/search/bound.hpp).
#pragma once

#include "core/search/codes.hpp"
#include "core/search/pattern.hpp"

namespace poseseek {

// A pattern in levels. Weights are rounded down, and every other rounding is added up in a slack
// that is taken off at the end, so a bound is never above the distance that a scan would give.
class Bound {
 public:
  // Null for a pattern that has no useful bound: an interpolated pyramid, or a very long one.
  static std::shared_ptr<Bound> of(const Pattern<float>& pattern, const Codebook& codebook);

  // For the windows that end in tiles [first, stop), lowers bounds[end / kBoundFrames].
  void lower(const Code* codes, Size first, Size stop, float* bounds) const;

  Size planes() const { return stored_planes_; }
  Size warm_up_tiles() const { return ceil_div(longest_, kCodeFrames); }
  double nanoseconds_per_frame() const { return 2 + 0.005 * static_cast<double>(values_.size()); }

 private:
  // What a plane is compared with, in the query's own scale. NaN where a row leaves it out.
  struct Target {
    Size plane;
    double weight, stillness, centre, charge;
    std::vector<double> values;
  };
  static std::vector<Target> targets(const Query<float>& query, const Codebook& codebook);

  Bound(const Pattern<float>& pattern, const Codebook& codebook);

  Size rows_, longest_, stored_planes_;
  std::vector<PlaneScaling> planes_;
  std::vector<Level> values_, sums_;
  GapSets gaps_;
  int shift_, cost_shift_;
  double levels_per_cost_, slack_ = 0, mean_factor_;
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
