// The descriptor of pose and motion, from a tile of joints to a tile of features.
//
// It is a small program. Points are joints or the middles of two, in the axes (right, up, depth).
// A measurement takes one quantity of the vector between two points, or of one point alone, and
// each of its chosen components becomes a feature. It belongs to a group, such as a body or a hand,
// whose size in that frame is its unit of length. Time is in seconds.
#pragma once

#include "kernels/search/bones.hpp"

namespace poseseek {

enum class Quantity {
  direction,  // the unit vector; missing if it has no length
  offset,     // the vector
  velocity,   // its rate of change
  stretch,    // the rate of change of its length
  tilt,       // the rate of change of its direction's upward component
};

// A number that is read from a vector.
enum class Component {
  right,
  up,
  depth,
  horizontal,  // the length of (right, depth)
  length,
  along,     // horizontally, along the group's heading
  side,      // horizontally, at a right angle to the heading
  across,    // |side|, which does not depend on whether the axes are right-handed
  nearness,  // of an offset: 1 / (1 + length), which tells touching from near, but not far from
             // further
};

inline constexpr Size kNoPoint = -1;
inline constexpr Size kMostComponents = 5;

struct Measurement {
  Quantity quantity;
  Size from, to;  // points; `from` may be kNoPoint for a velocity
  Size group;     // gives the size and the heading; the points may be anywhere
  Size component_count;
  // Stretch and tilt give one feature, and ignore which it is.
  Component components[kMostComponents];
  unsigned skipped = 0;  // a bit for each component whose feature nobody reads
};

// Adds weight * (x[t + offset] - x[t - offset]) to the velocity at frame t.
struct Tap {
  Size offset;
  double weight;
};

// A group's size in a frame is the total length of the size bones that are seen there, divided by
// the total of their `usual` lengths.
struct SizeBone {
  Size from, to;
  double usual;
};

struct Group {
  const SizeBone* size_bones;
  Size size_bone_count;
  Size heading_from, heading_to;  // its own axis; may be kNoPoint if nothing uses it
};

// How much of a point the measurements read.
enum class PointUse : char { none, position, velocity };

struct MotionProgram {
  Size dimensions;
  Size axes[3];        // the coordinate behind right, up and depth
  int signs[3];        // 0 for the axis that 2D lacks
  const Bone* points;  // the two joints whose middle each is
  const PointUse* point_uses;
  Size point_count;
  const Tap* taps;
  Size tap_count, context;  // the largest offset
  const Group* groups;
  Size group_count;
  const Measurement* measurements;
  Size measurement_count;
};

template <class T>
struct MotionKernels {
  // `joints` and `scratch` have `context` columns on either side, rounded up to whole vectors.
  // `scratch` has 6 rows for each point and 4 for each group.
  void (*describe)(const MotionProgram& program, const T* joints, Size joint_stride, Size count,
                   T* scratch, Size scratch_stride, T* features, Size stride);
};

}  // namespace poseseek
