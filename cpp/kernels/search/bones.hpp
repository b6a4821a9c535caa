// The bone-direction descriptor, from a tile of joints to a tile of features.
#pragma once

#include "kernels/isa.hpp"

namespace poseseek {

struct Bone {
  Size start, end;
};

// Which coordinate points up, and whether it grows (+1) or falls (-1) that way.
struct UpAxis {
  Size dimensions, axis;
  int sign;
};

template <class T>
struct BoneKernels {
  // Writes for each bone its (sine, cosine) against gravity or, if `full`, its unit vector. A bone
  // without length or with a missing end is NaN. Returns false if a length is infinite.
  bool (*directions)(const T* joints, Size joint_stride, const Bone* bones, Size bone_count,
                     const UpAxis& up, bool full, Size count, T* features, Size stride);
};

}  // namespace poseseek
