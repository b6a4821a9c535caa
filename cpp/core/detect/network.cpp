#include "core/detect/network.hpp"

namespace poseseek::detect {

void Network::check(Size inputs, Size delays, Size classes) const {
  const Size channels = entry.outputs();
  require(entry.inputs() == inputs && entry.reach() == 0, "a network must read the model's inputs");
  for (const Weights& layer : layers) {
    require(layer.inputs() == channels && layer.outputs() == channels,
            "a network's layers must all have the same channels");
  }
  require(std::ssize(heads) == delays, "a network must have a head for each delay");
  for (const Weights& head : heads) {
    require(head.inputs() == channels && head.outputs() == classes && head.reach() == 0,
            "a network's heads must lead from its channels to the classes");
  }
}

NetworkState::NetworkState(const Network& network)
    : kernels_(kernels<Kernels>()),
      network_(network),
      stride_(padded<float>(network.entry.outputs())) {
  for (const Weights& layer : network.layers) {
    rows_.emplace_back((layer.reach() + kBatchSteps) * stride_);
  }
  rows_.emplace_back(kBatchSteps * stride_);
}

void NetworkState::advance(const Steps& steps, Size input_stride) {
  const std::vector<Weights>& layers = network_.layers;
  const auto new_rows = [&](std::size_t at) {
    return rows_[at].data() + (at < layers.size() ? layers[at].reach() * stride_ : 0);
  };
  kernels_.apply(network_.entry.layer(Output::rectified), steps.inputs, input_stride, steps.count,
                 new_rows(0), stride_);
  for (std::size_t at = 0; at < layers.size(); ++at) {
    kernels_.apply(layers[at].layer(Output::residual), new_rows(at), stride_, steps.count,
                   new_rows(at + 1), stride_);
    const Size moved = steps.count * stride_;
    std::copy(rows_[at].data() + moved, new_rows(at) + moved, rows_[at].data());
  }
}

void NetworkState::answer(Size head, Size count, Output output, float* target) const {
  const Layer layer = network_.heads[head].layer(output);
  kernels_.apply(layer, rows_.back().data(), stride_, count, target, layer.outputs);
}

}  // namespace poseseek::detect
