// Poses that lie one after another in memory, each as (joints, dimensions).
#pragma once

#include <span>

#include "kernels/layout.hpp"

namespace poseseek {

template <class T>
Frames<T> packed_frames(std::span<const T> values, Size joints, Size dimensions) {
  const Size size = joints * dimensions;
  return {values.data(), std::ssize(values) / size, joints, dimensions, size, dimensions, 1};
}

// Calls visit(value) for one frame with any strides, in the order of a packed pose.
template <class T, class Visit>
void for_values(const Frames<T>& frames, Size frame, Visit visit) {
  for (Size joint = 0; joint < frames.groups; ++joint) {
    const T* values = frames.data + frame * frames.frame_stride + joint * frames.group_stride;
    for (Size axis = 0; axis < frames.values; ++axis) visit(values[axis * frames.value_stride]);
  }
}

}  // namespace poseseek
