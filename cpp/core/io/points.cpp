#include "core/io/points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace poseseek {
namespace {

constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

// kDimensions is 0 for any number. A known one lets the compiler move a point at once.
template <class T, Size kDimensions>
void pack_points(StridedPoints from, StridedPoints scores, T least, float* out) {
  const Size dimensions = kDimensions ? kDimensions : from.dimensions;
  least = std::max(least, std::numeric_limits<T>::min());
  for (Size frame = 0; frame < from.frames; ++frame) {
    float* const first = out;
    for (Size point = 0; point < from.points; ++point, out += dimensions) {
      const bool lost = scores.at<T>(frame, point, 0) < least;
      for (Size axis = 0; axis < dimensions; ++axis)
        out[axis] = lost ? kMissing : static_cast<float>(from.at<T>(frame, point, axis));
    }
    // A loop of its own is vectorised.
    for (float* value = first; value != out; ++value)
      *value = std::isinf(*value) ? kMissing : *value;
  }
}

template <class T>
void pack(const StridedPoints& from, const StridedPoints* confidence, double least, float* out) {
  const T certain = std::numeric_limits<T>::infinity();
  StridedPoints everywhere{};
  everywhere.data = reinterpret_cast<const char*>(&certain);
  const Size dimensions = from.dimensions;
  const auto run = dimensions == 2   ? pack_points<T, 2>
                   : dimensions == 3 ? pack_points<T, 3>
                                     : pack_points<T, 0>;
  run(from, confidence ? *confidence : everywhere, static_cast<T>(least), out);
}

}  // namespace

void confident_points(const StridedPoints& coordinates, const StridedPoints* confidence,
                      double least, float* out) {
  if (coordinates.is_double) return pack<double>(coordinates, confidence, least, out);
  pack<float>(coordinates, confidence, least, out);
}

}  // namespace poseseek
