// Forward kinematics: from a rig's channels to the positions of its joints.
#pragma once

#include <array>
#include <vector>

#include "core/parallel.hpp"

namespace poseseek {

struct RigJoint {
  // An earlier joint, or -1 for a root.
  Size parent;
  std::array<double, 3> offset;
  // In the order of the joint's values: 0 to 2 set its place along x, y or z in the parent's frame,
  // 3 to 5 turn it about its own x, y or z by degrees. Any other value is passed over.
  std::vector<int> channels;
};

// values: (frames, columns), a column for each channel of each joint. positions: (frames, joints,
// 3). Throws std::invalid_argument if the rig does not fit that description.
void forward_kinematics(const std::vector<RigJoint>& rig, const double* values, Size frames,
                        Size columns, float* positions, Execution& execution);

}  // namespace poseseek
