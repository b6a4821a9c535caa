#include "core/io/points.hpp"

#include <cmath>
#include <cstring>
#include <limits>

namespace poseseek {
namespace {

template <class T>
T value_at(const StridedPoints<T>& values, Size frame, Size point, Size axis) {
  T value;
  const Size offset = frame * values.frame_stride + point * values.point_stride;
  std::memcpy(&value, values.data + offset + axis * values.axis_stride, sizeof value);
  return value;
}

}  // namespace

template <class T>
void confident_points(StridedPoints<T> coordinates, StridedPoints<T> confidence, T least,
                      Size frames, Size points, Size dimensions, float* out) {
  constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();
  for (Size frame = 0; frame < frames; ++frame) {
    for (Size point = 0; point < points; ++point) {
      const T score = value_at(confidence, frame, point, 0);
      const bool lost = score <= 0 || score < least;
      for (Size axis = 0; axis < dimensions; ++axis) {
        const float value = static_cast<float>(value_at(coordinates, frame, point, axis));
        *out++ = lost || std::isinf(value) ? kMissing : value;
      }
    }
  }
}

template void confident_points(StridedPoints<float>, StridedPoints<float>, float, Size, Size, Size,
                               float*);
template void confident_points(StridedPoints<double>, StridedPoints<double>, double, Size, Size,
                               Size, float*);

}  // namespace poseseek
