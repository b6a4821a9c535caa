// The detector's network: dilated convolutions over steps, which look only backwards.
//
// It sees ahead by answering late. Each of its heads gives the classes' probabilities for the step
// that lies the head's delay in the past, so an early guess is replaced by better ones.
#pragma once

#include "core/detect/steps.hpp"

namespace poseseek::detect {

// The members of a model are averaged: their heads' sums add up to the log-odds.
struct Network {
  Weights entry;                // from the inputs to the channels
  std::vector<Weights> layers;  // each adds to the channels
  std::vector<Weights> heads;   // from the channels to the classes, one for each delay

  void check(Size inputs, Size delays, Size classes) const;
};

// What a network remembers of one recording.
class NetworkState {
 public:
  explicit NetworkState(const Network& network);

  void advance(const Steps& steps, Size input_stride);
  // One head's sums for the latest `count` steps, as rows of whole vectors.
  void answer(Size head, Size count, Output output, float* target) const;

 private:
  const Kernels& kernels_;
  const Network& network_;
  Size stride_;
  // The input of each layer, after the earlier rows that it reads. The last is that of the heads.
  std::vector<Buffer<float>> rows_;
};

}  // namespace poseseek::detect
