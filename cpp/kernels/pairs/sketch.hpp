// The distance between two sketches. A sketch is a clip's features, averaged in kSteps equal steps
// of time and rounded to bytes.
//
// Two sketches are aligned by dynamic time warping within a band. A step's cost is a weighted sum
// of absolute differences, in whole numbers, as in code_cost.hpp:
//   sum w |a - b| = sum w a + sum w b - 2 sum w min(a, b)
// So a copy is at exactly 0, and no result depends on the order of the two or on the lane.
#pragma once

#include <cstdint>

#include "kernels/isa.hpp"

namespace poseseek {

inline constexpr int kSteps = 16;
// How many steps one clip may run ahead of the other.
inline constexpr int kBand = 4;

// A sketch is a (kSketchRows, width) array of bytes, with a column for each feature. Its width is
// a multiple of 4. The rows after the steps say, for each feature:
enum SketchRow : int {
  kWeightRow = kSteps,  // how much it counts, up to kTopSketchWeight; 0 if it was never seen
  kSeenRow,             // 255 if the clip shows it in any frame, and else 0
  kVariationRow,        // how far it is from standing still, on average
  kHiddenRow,           // what it costs if the other clip never shows it
  kSketchRows
};
inline constexpr int kTopSketchWeight = 64;
// Bytes count in 25ths of a feature's unit.
inline constexpr float kSketchLevels = 25;
// Beyond this, the weighted sums could overflow.
inline constexpr Size kWidestSketch = 60'000;

// What it costs to move on in only one of the two clips, in the features' unit.
inline constexpr float kWarpPenalty = 0.05f;
// Large movements differ by more than small ones, so a distance is divided by the square root of
// the two clips' variation. This is added to it, for clips that hold a pose.
inline constexpr float kLeastVariation = 0.1f;
// What is added if one clip shows nothing. It starts from 0 where they share half of their weight.
inline constexpr float kAbsenceCost = 1;

// The sketches that one call compares with each of many others.
inline constexpr Size kSketchBlock = 16;

struct SketchKernels {
  // Writes (row_count, kSketchBlock) distances. `rows` are contiguous sketches, and `block` points
  // to kSketchBlock others. `scratch` has (kSketchRows + 1) * width * kSketchBlock bytes.
  void (*distances)(const std::uint8_t* rows, Size row_count, const std::uint8_t* const* block,
                    Size width, std::uint8_t* scratch, float* distances);
};

}  // namespace poseseek
