// Turns frames into steps, which come at a rate of the model's own, whatever the camera's.
//
// A step's inputs are the mean of each of the descriptor's features over its frames, then for each
// set of features the share that is missing, and then for each moving set how much it moves.
#pragma once

#include <functional>
#include <vector>

#include "core/detect/weights.hpp"
#include "core/search/descriptor.hpp"

namespace poseseek::detect {

// The most steps that are handed on at once.
inline constexpr Size kBatchSteps = 64;

// Throws std::invalid_argument if so many frames are too few or too many for a step.
void check_frames_per_step(double frames_per_step);

class Inputs {
 public:
  // `sets` list features, and the first `moving` of them give a magnitude. Without `centres` and
  // `scales` the inputs stay as they are, and NaN where they are missing. The inputs of each list
  // in `exchangeable` belong to different individuals, and are sorted so that their order is lost.
  Inputs(Size features, const std::vector<std::vector<Size>>& sets, Size moving,
         std::span<const float> centres, std::span<const float> scales,
         std::vector<std::vector<Size>> exchangeable);

  Size features() const { return features_; }
  Size width() const { return features_ + sets_ + moving_; }
  // Of a row, which has room for a vector that starts at its last input.
  Size stride() const { return padded<float>(width()) + padded<float>(1); }

 private:
  friend class Stepper;

  Size features_, sets_, moving_;
  Weights set_means_;
  Buffer<float> centres_, scales_;
  std::vector<std::vector<Size>> exchangeable_;
};

struct Steps {
  Size first, count;
  const float* inputs;  // rows of Inputs::stride()
  const bool* seen;     // whether anybody is in the step
  const Size* columns;  // of the tile's frame that completed the step
};

class Stepper {
 public:
  using Take = std::function<void(const Steps&)>;

  Stepper(const Inputs& inputs, double frames_per_step);

  void add(const RawTile<float>& tile, const Take& take);
  // Ends the step under way, and adds `empty` steps without anybody.
  void finish(Size empty, const Take& take);
  // Leaps over frames, while nobody is seen before or after them.
  void skip(Size frames);

  Size frames() const { return frame_; }
  Size steps() const { return step_; }

 private:
  Size first_frame(Size step) const;
  Size stop_frame(Size step) const;
  void end_step(Size column, const Take& take);
  void hand_on(const Take& take);

  const Kernels& kernels_;
  const Inputs& inputs_;
  double frames_per_step_;
  Size frame_ = 0, step_ = 0;
  Size ended_ = 0;  // the steps that are complete, and wait to be handed on
  Buffer<float> frames_, sums_, counts_, rows_, magnitudes_, present_, set_magnitudes_,
      set_present_;
  bool seen_[kBatchSteps];
  Size columns_[kBatchSteps];
};

}  // namespace poseseek::detect
