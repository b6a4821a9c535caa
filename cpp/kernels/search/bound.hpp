// Lower bounds on distances, from features that are stored as bytes.
//
// It is the cost tile (cost.hpp) in 16-bit integers, which have twice the lanes of float32. Sums
// may wrap around: the true cost is never negative, so its remainder is still a lower bound.
#pragma once

#include <cstdint>

#include "kernels/search/cost.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {

using Code = std::uint8_t;
using Level = std::uint16_t;

// Codes are stored in tiles of (planes, kCodeFrames). Bounds cover kBoundFrames window ends each.
inline constexpr Size kCodeFrames = 256;
inline constexpr Size kBoundFrames = 32;
inline constexpr Code kMissingCode = 255;

// A code becomes the level (code * weight) >> shift, less (|code - centre| * relief) >> shift.
struct PlaneScaling {
  Size source;
  Level weight, relief;
  Level centre, charge;  // the code that stands in for a missing one, and the level that it adds
};

struct CodeScaling {
  const PlaneScaling* planes;
  Size plane_count;
  int shift;
  Size biases;  // as in FeatureScaling
  const Size* gap_offsets;
  const Size* gap_planes;
};

struct BoundKernels {
  // Codes 0 to 254 of (value - low) / unit. With `second`, the value is first + sign * second.
  void (*encode)(const float* first, const float* second, float sign, float low, float unit,
                 Size count, Code* codes);
  // The costs of one tile of codes, shifted right by `cost_shift`. `scratch` is a scaled tile of
  // kCodeFrames / 2 columns.
  void (*costs)(const Code* codes, Lookahead lookahead, const CodeScaling& scaling,
                const QueryRows<Level>& query, int cost_shift, Level* scratch, Size scratch_stride,
                Level* costs, Size cost_stride);
  // totals[j] = the least, over `slopes`, of the sum over r of costs[offsets[slope][r] + j].
  void (*least_slope)(const Level* costs, const Size* offsets, Size slopes, Size rows,
                      Level* totals);
  // Turns rows of costs into the totals of the best paths, in place.
  void (*best_paths)(Level* costs, Size stride, const StepRange<Level>* steps, Size rows);
  // Moves the last kept[r] columns of each row to before its column 0.
  void (*keep_columns)(Level* costs, Size stride, const Size* kept, Size rows);
  void (*block_minima)(const Level* totals, Level* minima);
};

}  // namespace poseseek
