// Coordinates as files hold them, and as readers hand them on: packed float32, NaN where missing.
#pragma once

#include <cstring>
#include <span>

#include "kernels/isa.hpp"

namespace poseseek {

// (frames, points, dimensions) of float or double. Strides are in bytes, and the values need not
// be aligned: they may lie in a file's bytes.
struct StridedPoints {
  const char* data;
  bool is_double;
  Size frames, points, dimensions;
  Size frame_stride, point_stride, axis_stride;

  template <class T>
  T at(Size frame, Size point, Size axis) const {
    T value;
    const Size offset = frame * frame_stride + point * point_stride + axis * axis_stride;
    std::memcpy(&value, data + offset, sizeof value);
    return value;
  }
};

// Writes the coordinates, packed. A value too large for float32 is missing, and so is a point whose
// confidence is at most 0 or below `least`. A confidence of NaN says nothing. `confidence` is null,
// or has a value of the coordinates' type for each point.
void confident_points(const StridedPoints& coordinates, const StridedPoints* confidence,
                      double least, float* out);

// The points with any confidence, and those of them that reach the least.
struct ConfidenceCounts {
  Size reported = 0, kept = 0;
};

// As confident_points, from the columns of a table, each of which has one value for each frame.
// `coordinates` has x, y and perhaps z for one point after another. `confidences` has a column for
// each point, whose `data` is null if there is none.
ConfidenceCounts points_of_columns(std::span<const StridedPoints> coordinates,
                                   std::span<const StridedPoints> confidences, double least,
                                   float* out);

}  // namespace poseseek
