// The one rule for turning a pose so that +y is up. Search, the classifiers and drawing share it.
#pragma once

#include <array>

#include "kernels/search/bones.hpp"

namespace poseseek {

// An upright coordinate is `sign` times the original coordinate number `source`.
struct SignedAxis {
  Size source;
  int sign;
};

// The axes (right, up, depth). 3D is rotated, never mirrored, so left stays left, and x stays the
// right axis unless it is the one that points up. 2D counts as 3D with z = 0, so there y up and y
// down differ by a flip of y alone.
inline std::array<SignedAxis, 3> upright_axes(const UpAxis& up) {
  if (up.axis == 0) return {{{1, -up.sign}, {0, up.sign}, {2, 1}}};
  if (up.axis == 2) return {{{0, 1}, {2, up.sign}, {1, -up.sign}}};
  return {{{0, 1}, {1, up.sign}, {2, up.dimensions == 3 ? up.sign : 1}}};
}

}  // namespace poseseek
