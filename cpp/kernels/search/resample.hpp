// Resampling along time, with the first and the last frame kept in place.
#pragma once

#include "kernels/layout.hpp"

namespace poseseek {

template <class T>
struct ResampleKernels {
  // Writes frames [first, first + count) of a contiguous result of `length` frames.
  void (*resample)(const Frames<T>& source, Size length, bool linear, Size first, Size count,
                   T* target);
};

}  // namespace poseseek
