// Lower bounds on a pattern's distances, from the one-byte codes that an index keeps of each
// feature (codes.hpp). Frames whose bound is worse than the matches so far need not be scanned.
#pragma once

#include "core/search/code_query.hpp"
#include "core/search/pattern.hpp"

namespace poseseek {

// A pattern converted to whole numbers: its values to codes, and its costs to 16-bit levels. A
// bound is never above the distance that a scan would give.
class Bound {
 public:
  // Null for a pattern that gives no placements, or is too long for a bound to save time.
  static std::shared_ptr<Bound> of(const Pattern<float>& pattern, const Codebook& codebook);

  // For the windows that end in tiles [first, stop), lowers bounds[end / kBoundFrames].
  void lower(const Code* codes, Size first, Size stop, float* bounds) const;

  Size planes() const { return stored_planes_; }
  Size warm_up_tiles() const { return ceil_div(longest_, kCodeFrames); }
  double nanoseconds_per_frame() const { return 2 + 0.0025 * static_cast<double>(query_.values()); }

 private:
  Bound(const Pattern<float>& pattern, RowPlacements<float> placements, const Codebook& codebook);

  Size rows_, longest_, stored_planes_;
  CodeQuery query_;
  double mean_factor_, least_distance_;
  // As in RowPlacements: only one of these two is filled.
  std::vector<Size> frames_to_end_;
  std::vector<StepRange<Level>> steps_;
  std::vector<Size> kept_;  // for each row, the columns that later tiles read
};

// One pass over `tiles` of codes for several searches. bounds[s] has an entry for every
// kBoundFrames, and receives the least over searches[s].
void lower_bounds(std::span<const std::vector<std::shared_ptr<const Bound>>> searches,
                  const Code* codes, Size tiles, std::span<float* const> bounds,
                  Execution& execution);

}  // namespace poseseek
