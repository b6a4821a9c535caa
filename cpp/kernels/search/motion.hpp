// The descriptor of pose and motion, from a tile of joints to a tile of features.
//
// It is a small program. Points are joints or the middles of two, in the axes (right, up, depth).
// A probe is the vector from one point to another, or one point alone, and each of its readings
// becomes a feature. Lengths are in units of the frame's own body size, and time is in seconds.
#pragma once

#include "kernels/search/bones.hpp"

namespace poseseek {

enum class Quantity {
  direction,  // the unit vector; missing if it has no length
  offset,     // the vector
  velocity,   // its rate of change
  stretch,    // the rate of change of its length
  tilt,       // the rate of change of its direction's upward part
};

// `level` is the horizontal length. `along` and `side` are horizontal parts in the body's own
// axes, and `across` is |side|, which does not depend on whether the axes are right-handed.
enum class Part { right, up, depth, level, length, along, side, across };

inline constexpr Size kNoPoint = -1;

struct Probe {
  Quantity quantity;
  Size from, to;  // points; `from` may be kNoPoint for a velocity
  Size part_count;
  Part parts[4];  // stretch and tilt have one reading, whatever its part
};

// Adds weight * (x[t + offset] - x[t - offset]) to the velocity at frame t.
struct Tap {
  Size offset;
  double weight;
};

// The body's size is the sum of the rulers that are there, over the sum of their `usual` lengths.
struct Ruler {
  Size from, to;
  double usual;
};

struct MotionProgram {
  Size dimensions;
  Size axes[3];        // the coordinate behind right, up and depth
  int signs[3];        // 0 for the axis that 2D lacks
  const Bone* points;  // the two joints whose middle each is
  Size point_count;
  const Tap* taps;
  Size tap_count, context;  // the largest offset
  const Ruler* rulers;
  Size ruler_count;
  Size heading_from, heading_to;  // the body's own axis; may be kNoPoint if no reading uses it
  const Probe* probes;
  Size probe_count;
};

template <class T>
struct MotionKernels {
  // `joints` and `scratch` have `context` columns on either side, rounded up to whole vectors.
  // `scratch` has 6 rows for each point and 4 more.
  void (*describe)(const MotionProgram& program, const T* joints, Size joint_stride, Size count,
                   T* scratch, Size scratch_stride, T* features, Size stride);
};

}  // namespace poseseek
