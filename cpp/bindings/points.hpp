// A NumPy array of points as the core views it.
#pragma once

#include "bindings/common.hpp"
#include "core/io/points.hpp"

namespace poseseek::bindings {

// Floats are viewed in place. Anything else is first replaced by doubles, as is all if `widen`.
inline StridedPoints strided(py::array& array, Size rank = 3, bool widen = false) {
  if (array.ndim() != rank) throw std::invalid_argument("expected (frames, points, coordinates)");
  const bool is_double = widen || !py::isinstance<Array<float>>(array);
  if (is_double) array = py::array_t<double, py::array::forcecast>(array);
  return {static_cast<const char*>(array.data()),
          is_double,
          array.shape(0),
          rank > 1 ? array.shape(1) : 1,
          rank == 3 ? array.shape(2) : 1,
          array.strides(0),
          rank > 1 ? array.strides(1) : 0,
          rank == 3 ? array.strides(2) : 0};
}

}  // namespace poseseek::bindings
