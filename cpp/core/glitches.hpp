// Points that a tracker threw far off for a moment. One could decide a clip's class, or what
// a query matches.
#pragma once

#include <array>
#include <vector>

#include "kernels/layout.hpp"

namespace poseseek {

// z is 0 in 2D.
using Coordinates = std::array<double, 3>;

template <class T>
Coordinates point_at(const Frames<T>& joints, Size frame, Size joint) {
  const T* in = joints.data + frame * joints.frame_stride + joint * joints.group_stride;
  return {in[0], in[joints.value_stride], joints.values == 3 ? in[2 * joints.value_stride] : 0};
}

// A joint leaps when, from one sighting to the next, it moves over twice the figure's length, and
// far further than it usually does. A glitch begins with a leap and ends with a leap back, within a
// quarter of the clip. At the clip's ends, where nothing shows that it comes back, it must be a
// frame or two long, or absurdly far.
//
// Returns a flag for each (frame, joint), or nothing if there is no glitch.
template <class T>
std::vector<bool> find_glitches(const Frames<T>& joints);

}  // namespace poseseek
