// The descriptor of pose and motion, from a tile of joints to a tile of features.
//
// It is a small program. Points are joints or the middles of two, in the axes (right, up, depth).
// A measurement takes one quantity of the vector between two points, or of one point alone, and
// each of its chosen components becomes a feature. It belongs to a group, such as a body or a hand,
// whose size in that frame is its unit of length. Time is in seconds.
#pragma once

#include "kernels/search/bones.hpp"
#include "kernels/search/lookahead.hpp"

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

// One component of one measurement, and its place among the features.
struct Reading {
  Quantity quantity;
  Component component;
  Size feature;
};

// The program itself names rows of tiles, so that the kernel spends no time on finding them. Rows
// of joints and of middles have `context` columns on either side, rounded up to whole vectors.

// One axis of a point. Points keep the signs of the joints' own axes, so a joint needs no copy.
template <class T>
struct Trace {
  const T *start, *end;  // the same row, unless the point is the middle of two joints
  T* middle;             // null for a joint
  T* velocity;           // null if nothing reads it
};

// For each axis, the rows whose difference is a vector. They are swapped where the joints' axis
// points the other way. A row of zeros stands for no point, and for the axis that 2D lacks.
template <class T>
struct Ends {
  const T *from[3], *to[3];
};

template <class T>
struct SizeRows {
  Ends<T> ends;
  T usual;
};

template <class T>
struct GroupRows {
  const SizeRows<T>* size_bones;
  Size size_bone_count;
  bool has_heading;
  Ends<T> heading;
  T *size, *per_size, *heading_right, *heading_depth;
};

// Everything that is read from one vector. Square roots and divisions take most of the time, and
// its readings share them.
template <class T>
struct Link {
  Ends<T> ends;        // of velocities if its readings are of velocity, and otherwise of positions
  Ends<T> velocities;  // for stretch and tilt
  const GroupRows<T>* group;
  bool of_velocity, needs_inverse;
  const Reading* readings;
  Size reading_count;
};

template <class T>
struct MotionProgram {
  const Tap* taps;
  Size tap_count, context;  // the largest offset
  const Trace<T>* traces;
  Size trace_count;
  const GroupRows<T>* groups;
  Size group_count;
  const Link<T>* links;
  Size link_count;
  T *length, *scale;  // scratch rows
};

template <class T>
struct MotionKernels {
  void (*describe)(const MotionProgram<T>& program, Size count, T* features, Size stride,
                   Lookahead& lookahead);
};

}  // namespace poseseek
