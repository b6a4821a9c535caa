// Coordinates as readers hand them on: packed float32, with NaN for what is missing.
#pragma once

#include "kernels/isa.hpp"

namespace poseseek {

// Strides are in bytes, and the values need not be aligned: they may lie in a file's bytes.
template <class T>
struct StridedPoints {
  const char* data;
  Size frame_stride, point_stride, axis_stride;
};

// Writes (frames, points, dimensions). A value too large for float32 is missing, and so is a point
// whose confidence is at most 0 or below `least`. A confidence of NaN says nothing.
template <class T>
void confident_points(StridedPoints<T> coordinates, StridedPoints<T> confidence, T least,
                      Size frames, Size points, Size dimensions, float* out);

}  // namespace poseseek
