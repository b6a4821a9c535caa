// Views of NumPy arrays for the search code.
#pragma once

#include <span>

#include "bindings/common.hpp"
#include "kernels/layout.hpp"
#include "kernels/search/bones.hpp"

namespace poseseek::bindings {

template <class T>
Frames<T> frames_of(const Array<T>& array) {
  if (array.ndim() != 3) throw py::value_error("expected a (frames, groups, values) array");
  const auto stride = [&](int axis) { return array.strides(axis) / static_cast<Size>(sizeof(T)); };
  return {array.data(), array.shape(0), array.shape(1), array.shape(2),
          stride(0),    stride(1),      stride(2)};
}

template <class T>
std::span<const T> span_of(const Contiguous<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class T>
std::vector<T> vector_of(const Contiguous<T>& array) {
  return {array.data(), array.data() + array.size()};
}

template <class Pair>
std::vector<Pair> pairs_of(const Contiguous<Size>& array) {
  std::vector<Pair> pairs(array.size() / 2);
  for (std::size_t at = 0; at < pairs.size(); ++at) {
    pairs[at] = {array.data()[2 * at], array.data()[2 * at + 1]};
  }
  return pairs;
}

}  // namespace poseseek::bindings
