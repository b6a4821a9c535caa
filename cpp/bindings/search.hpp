// What the bindings of search, live spotting and the index share.
#pragma once

#include "bindings/frames.hpp"
#include "core/search/ranking.hpp"

namespace poseseek::bindings {

using DescriptorPointer = std::shared_ptr<Descriptor>;
using PatternPointer = std::shared_ptr<Pattern<float>>;

inline Joints joints_of(const py::handle& array) {
  if (Array<float>::check_(array)) return frames_of(py::reinterpret_borrow<Array<float>>(array));
  if (Array<double>::check_(array)) return frames_of(py::reinterpret_borrow<Array<double>>(array));
  throw py::type_error("joints must be a float32 or float64 array");
}

}  // namespace poseseek::bindings
