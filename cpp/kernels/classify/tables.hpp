// Kernels for GestureClassifier's features. Saved models depend on every number and order here.
//
// A channel is one measurement of a clip at kSamples times. Channels lie in rows kPitch apart,
// with kMargin samples of room on either side, so that a filter's tap is a plain offset.
#pragma once

#include <cstdint>

#include "kernels/isa.hpp"

namespace poseseek::classify {

inline constexpr Size kSamples = 32, kMargin = 8, kPitch = kSamples + 2 * kMargin;
inline constexpr Size kFilters = 32;  // in a block

using Index = std::int32_t;

// The first row of each group of channels. A vector takes three rows: x, y and z. A new group goes
// last, since saved models address the rows by number.
struct Groups {
  Size pose;           // each joint from the root
  Size local_pose;     // the same in the axes of the trunk or palm
  Size pose_change;    // the pose less its mean over the clip
  Size pose_velocity;  // velocities are divided by the root of their length
  Size velocity;
  Size path;  // each joint from its mean place, over the spread of them all
  Size bone;  // unit directions
  Size local_bone;
  Size distance;  // between pairs of joints
  Size distance_change;
  Size travel;  // the centre's path, the same over its spread, and its velocity
  Size duration, time, one;
  Size smooth_velocity;  // in real time, where the other velocities are from sample to sample
  Size end;
};

[[gnu::always_inline]] constexpr Groups groups_for(Size joints, Size bones, Size pairs) {
  const Size j = 3 * joints, b = 6 * j, p = b + 6 * bones, t = p + 2 * pairs;
  return {0, j,         2 * j, 3 * j, 4 * j,  5 * j,  b,      b + 3 * bones,
          p, p + pairs, t,     t + 9, t + 10, t + 11, t + 12, t + 12 + j};
}

// The points that follow the joints in a posed clip. `along` and `across` are directions. After
// them comes each joint's smooth velocity.
enum Anchor : Size { kRoot, kCentre, kAlong, kAcross, kAnchors };

struct Links {
  Size joints, bones, pairs;
  const Index *bone_ends, *pair_ends;  // two each
};

// kFilters filters over the same terms. A term is a channel at a shift: row * kPitch + shift.
struct Block {
  Size terms;
  const Index* offsets;  // (terms)
  const float* weights;  // (terms, kFilters)
  const float* floors;   // (kFilters)
};

struct FeatureKernels {
  // From the rows of a posed clip, whose margins it uses, to the channels.
  void (*measure)(const Links& links, float* points, float log_seconds, float* channels);
  // (value - centre) * gain, bounded, with the end samples repeated through the margins.
  void (*standardise)(float* channels, Size rows, const float* centres, const float* gains);
  // (kSamples, kFilters) responses, each at least its filter's floor.
  void (*respond)(const Block& block, const float* channels, float* responses);
  // For each filter the share of responses above 0, then for each its greatest response.
  void (*pool)(const float* responses, float* features);
  // A (rows, columns) matrix times a vector.
  void (*multiply)(const float* matrix, Size rows, Size columns, const float* vector,
                   float* result);
};

}  // namespace poseseek::classify
