#include "core/io/kinematics.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "core/io/positions.hpp"

namespace poseseek {
namespace {

constexpr Size kFramesPerTask = 256;

struct Placement {
  // The joint's x, y and z axes, in the world.
  std::array<Vector, 3> axes{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Vector origin{};

  void turn(int axis, double degrees) {
    if (degrees == 0) return;
    const float radians = static_cast<float>(degrees * (std::numbers::pi / 180));
    const double cosine = std::cos(radians), sine = std::sin(radians);
    Vector& u = axes[(axis + 1) % 3];
    Vector& v = axes[(axis + 2) % 3];
    for (int i = 0; i < 3; ++i) {
      const double old_u = u[i];
      u[i] = cosine * old_u + sine * v[i];
      v[i] = cosine * v[i] - sine * old_u;
    }
  }
};

void place_frame(const std::vector<RigJoint>& rig, const double* value, Placement* placed,
                 float* position) {
  const Placement world;
  Placement* own = placed;
  for (const RigJoint& joint : rig) {
    const Placement& parent = joint.parent < 0 ? world : placed[joint.parent];
    *own = parent;
    Vector offset = joint.offset;
    for (const int channel : joint.channels) {
      if (channel >= 0 && channel < 3) offset[channel] = *value;
      if (channel >= 3 && channel < 6) own->turn(channel - 3, *value);
      ++value;
    }
    for (int i = 0; i < 3; ++i) {
      for (int axis = 0; axis < 3; ++axis) own->origin[i] += parent.axes[axis][i] * offset[axis];
      *position++ = static_cast<float>(own->origin[i]);
    }
    ++own;
  }
}

}  // namespace

void forward_kinematics(const std::vector<RigJoint>& rig, const double* values, Size frames,
                        Size columns, float* positions, Execution& execution) {
  const Size joints = std::ssize(rig);
  Size channels = 0;
  for (Size joint = 0; joint < joints; ++joint) {
    if (rig[joint].parent >= joint) throw std::invalid_argument("a parent must precede its child");
    channels += std::ssize(rig[joint].channels);
  }
  if (channels != columns) throw std::invalid_argument("expected a column for every channel");

  const Size tasks = (frames + kFramesPerTask - 1) / kFramesPerTask;
  execution.run(tasks, execution.workers(tasks, 10.0 * frames * columns), [&](Size task, int) {
    std::vector<Placement> placed(joints);
    const Size stop = std::min(frames, (task + 1) * kFramesPerTask);
    for (Size frame = task * kFramesPerTask; frame < stop; ++frame)
      place_frame(rig, values + frame * columns, placed.data(), positions + frame * joints * 3);
  });
}

}  // namespace poseseek
