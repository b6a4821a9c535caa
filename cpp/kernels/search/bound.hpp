// Lower bounds on distances: features into bytes, and the costs of bytes (code_cost.hpp) into
// the least total of the windows that end in each block of frames.
#pragma once

#include "kernels/search/code_cost.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {

inline constexpr Size kBoundFrames = 32;

// Totals may be cut off here, which leaves room to add a penalty of as much without saturating.
inline constexpr Level kTopTotal = 32767;
inline constexpr Size kShortSteps = 6;

struct PathMemory {
  Size longest_step, margin;  // the margin is that step, rounded up to the widest vector
  // (rows, kShortSteps + 1) if no step is longer: each step's penalty in both halves of a word, and
  // kTopTotal for one that is not allowed.
  const std::uint32_t* penalties;
  Level* tails;    // (rows, margin), the last totals of the tile before
  Level* work[2];  // rows of a tile, with that margin to their left
};

struct BoundKernels {
  // Codes 0 to 254 of (value - low) / unit. With `second`, the value is first + sign * second.
  void (*encode)(const float* first, const float* second, float sign, float low, float unit,
                 Size count, Code* codes);
  // totals[j] = the least, over `slopes`, of the sum over r of costs[offsets[slope][r] + j].
  void (*least_slope)(const Level* costs, const Size* offsets, Size slopes, Size rows,
                      Level* totals);
  // The totals of the best paths through a tile, where row r has the costs at offsets[r].
  void (*best_paths)(const Level* costs, const Size* offsets, const StepRange<Level>* steps,
                     Size rows, const PathMemory& memory, Level* totals);
  // Moves the last kept[r] columns of each row to before its column 0.
  void (*keep_columns)(Level* costs, Size stride, const Size* kept, Size rows);
  void (*block_minima)(const Level* totals, Level* minima);
};

}  // namespace poseseek
