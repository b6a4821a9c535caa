// Lower bounds on distances: features into bytes, and the costs of bytes (code_cost.hpp) into
// the least total of the windows that end in each block of frames.
#pragma once

#include "kernels/search/code_cost.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {

inline constexpr Size kBoundFrames = 32;

struct BoundKernels {
  // Codes 0 to 254 of (value - low) / unit. With `second`, the value is first + sign * second.
  void (*encode)(const float* first, const float* second, float sign, float low, float unit,
                 Size count, Code* codes);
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
