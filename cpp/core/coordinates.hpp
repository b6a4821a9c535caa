// How large a joint's coordinates may be.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace poseseek {

// Above this magnitude, products of coordinates could overflow in float32. Search, the Spotter, the
// index and the classifiers all refuse a larger coordinate.
inline constexpr double kLargestCoordinate = 1e15;

// What is compared with that limit. It is NaN for a point that is missing, whatever else it holds.
template <class T>
T largest_magnitude(T x, T y, T z) {
  if (std::isnan(x) || std::isnan(y) || std::isnan(z)) return std::numeric_limits<T>::quiet_NaN();
  return std::max({std::abs(x), std::abs(y), std::abs(z)});
}

}  // namespace poseseek
