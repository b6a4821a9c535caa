// Single points of a recording as vectors, for code that looks at a few of them.
#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>

#include "core/io/points.hpp"

namespace poseseek {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// z is 0 in 2D.
using Vector = std::array<double, 3>;

inline void check_dimensions(const StridedPoints& joints) {
  if (joints.dimensions != 2 && joints.dimensions != 3)
    throw std::invalid_argument("expected points with 2 or 3 coordinates");
}

// A damaged file's huge values count as missing, so that no sum overflows.
inline double coordinate(const StridedPoints& joints, Size frame, Size point, Size axis) {
  if (axis >= joints.dimensions) return 0;
  const double value = joints.is_double ? joints.at<double>(frame, point, axis)
                                        : joints.at<float>(frame, point, axis);
  return std::abs(value) < 1e30 ? value : std::numeric_limits<double>::quiet_NaN();
}

inline Vector position(const StridedPoints& joints, Size frame, Size point) {
  return {coordinate(joints, frame, point, 0), coordinate(joints, frame, point, 1),
          coordinate(joints, frame, point, 2)};
}

inline double norm(const Vector& v) { return std::sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]); }

inline double distance(const Vector& a, const Vector& b) {
  return norm({a[0] - b[0], a[1] - b[1], a[2] - b[2]});
}

}  // namespace poseseek
