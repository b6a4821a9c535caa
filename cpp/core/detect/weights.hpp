// A layer's weights, laid out as the kernel reads them.
#pragma once

#include <span>
#include <stdexcept>

#include "core/buffer.hpp"
#include "kernels/detect/tables.hpp"

namespace poseseek::detect {

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

// Rows of `width` values, each padded with zeros to whole vectors.
inline Buffer<float> padded_rows(std::span<const float> values, Size width) {
  require(width > 0 && std::ssize(values) % width == 0, "an array must hold whole rows");
  const Size rows = std::ssize(values) / width;
  Buffer<float> buffer(rows * padded<float>(width));
  for (Size row = 0; row < rows; ++row) {
    std::copy_n(&values[row * width], width, &buffer[row * padded<float>(width)]);
  }
  return buffer;
}

class Weights {
 public:
  // `weights` is (taps, inputs, outputs), and there is a bias for each output.
  Weights(std::span<const float> weights, std::span<const float> biases, Size inputs, Size dilation)
      : weights_(padded_rows(weights, std::ssize(biases))),
        biases_(padded_rows(biases, std::ssize(biases))),
        inputs_(inputs),
        outputs_(std::ssize(biases)),
        dilation_(dilation) {
    require(inputs > 0 && !weights.empty() && std::ssize(weights) % (inputs * outputs_) == 0,
            "a layer must have a weight for each tap, input and output");
    taps_ = std::ssize(weights) / (inputs * outputs_);
    require(dilation > 0 && dilation <= kMostReach && reach() <= kMostReach,
            "a layer looks too far back");
  }

  Size inputs() const { return inputs_; }
  Size outputs() const { return outputs_; }
  // How many earlier rows it reads.
  Size reach() const { return (taps_ - 1) * dilation_; }
  Layer layer(Output output) const {
    return {weights_.data(),         biases_.data(), taps_, inputs_,
            padded<float>(outputs_), dilation_,      output};
  }

 private:
  static constexpr Size kMostReach = 4096;

  Buffer<float> weights_, biases_;
  Size inputs_, outputs_, dilation_, taps_ = 0;
};

}  // namespace poseseek::detect
