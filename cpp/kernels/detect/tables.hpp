// The detector's arithmetic. A row holds one frame or one step, and lanes run along the row.
//
// Kernels may read and write a row up to its next whole vector. A row's result does not depend on
// the rows that are computed with it, so a stream gives the bits of a whole recording.
#pragma once

#include "kernels/isa.hpp"

namespace poseseek::detect {

// What becomes of a layer's weighted sum.
enum class Output {
  plain,      // it is the result
  rectified,  // negative values become zero
  residual,   // it is rectified, and added to the layer's input
  added,      // it is added to what the target holds
};

// A causal convolution. With one tap it is a matrix product.
struct Layer {
  const float* weights;  // (taps, inputs, outputs), with outputs padded to whole vectors
  const float* biases;
  Size taps, inputs, outputs;
  Size dilation;  // tap k reads the row that lies k * dilation before
  Output output;
};

// Keeps the logarithm of a motionless part finite, and near that of a tracker's noise.
inline constexpr float kLeastActivity = 0.02f;
// An input is at most this many deviations from its mean.
inline constexpr float kLargestInput = 5;

struct Kernels {
  // Adds `count` rows of `width` values to `sums`, and counts in `seen` those that are not NaN.
  void (*add_rows)(const float* rows, Size width, Size count, float* sums, float* seen);
  // Gives each value's mean or NaN, its magnitude or 0, and 1 or 0. It clears `sums` and `seen`.
  void (*take_means)(float* sums, float* seen, Size width, float* means, float* magnitudes,
                     float* present);
  // From the mean of `present` and of `magnitudes` over each set of features: the share that is
  // missing for all `sets`, and after those the logarithm of the mean magnitude for `moving` sets.
  void (*summarise)(const float* present, const float* magnitudes, Size sets, Size moving,
                    float* summaries);
  // (value - centre) * scale within kLargestInput, and 0 for NaN.
  void (*standardise)(float* row, const float* centres, const float* scales, Size width);
  void (*apply)(const Layer& layer, const float* rows, Size stride, Size count, float* target,
                Size target_stride);
  void (*logistic)(float* values, Size count);
  // The weighted mean of the squared differences where neither side is 0, or 0 if there are none.
  // `weights` must be 0 up to the next whole vector.
  float (*difference)(const float* a, const float* b, const float* weights, Size width);
};

}  // namespace poseseek::detect
