// The channels of a posed clip, with lanes along time. Part of features.cpp.
#pragma once

#include "kernels/classify/tables.hpp"
#include "kernels/simd.hpp"

namespace poseseek::classify {
namespace {

using V = Vec<float>;
constexpr Size kStep = kLanes<float>;

struct Point {
  V x, y, z;
  POSESEEK_INLINE Point operator-(const Point& b) const { return {x - b.x, y - b.y, z - b.z}; }
  POSESEEK_INLINE Point operator*(V factor) const { return {x * factor, y * factor, z * factor}; }
};

POSESEEK_INLINE V dot(const Point& a, const Point& b) {
  return fma(a.x, b.x, fma(a.y, b.y, a.z * b.z));
}
POSESEEK_INLINE Point cross(const Point& a, const Point& b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
POSESEEK_INLINE V length(const Point& a) { return sqrt(dot(a, a)); }
POSESEEK_INLINE Point unit(const Point& a) { return a * (V(1) / (length(a) + V(1e-3f))); }
// Shortens long vectors to the root of their length, so that small movements count too.
POSESEEK_INLINE Point softened(const Point& a, float knee) {
  return a * (V(1) / sqrt(length(a) + V(knee)));
}

POSESEEK_INLINE Point point(const float* rows, Size index) {
  const float* at = rows + 3 * index * kPitch;
  return {load(at), load(at + kPitch), load(at + 2 * kPitch)};
}
POSESEEK_INLINE void put(float* rows, Size index, const Point& value) {
  float* at = rows + 3 * index * kPitch;
  store(at, value.x), store(at + kPitch, value.y), store(at + 2 * kPitch, value.z);
}
POSESEEK_INLINE Point velocity(const float* rows, Size index) {
  return (point(rows + 1, index) - point(rows - 1, index)) * V(0.5f);
}

// Writes rows less their means, and returns their summed variance.
float subtract_means(const float* from, Size rows, float* to) {
  V squares(0);
  for (Size row = 0; row < rows * kPitch; row += kPitch) {
    V sum(0);
    for (Size t = 0; t < kSamples; t += kStep) sum += load(from + row + t);
    const V mean(reduce_add(sum) / kSamples);
    for (Size t = 0; t < kSamples; t += kStep) {
      const V deviation = load(from + row + t) - mean;
      store(to + row + t, deviation);
      squares = fma(deviation, deviation, squares);
    }
  }
  return reduce_add(squares) / kSamples;
}

void measure(const Links& links, float* points, float log_seconds, float* channels) {
  const Size joints = links.joints;
  const Groups groups = groups_for(joints, links.bones, links.pairs);
  for (float* row = points; row < points + 3 * (joints + kAnchors) * kPitch; row += kPitch) {
    row[-1] = 2 * row[0] - row[1];
    row[kSamples] = 2 * row[kSamples - 1] - row[kSamples - 2];
  }
  const auto rows = [&](Size first) { return channels + first * kPitch; };
  const auto over_spread = [](float variance) { return V(1) / (sqrt(V(variance)) + V(0.2f)); };
  const V path_gain = over_spread(subtract_means(points, 3 * joints, rows(groups.path)) / joints);
  const float* centre = points + 3 * (joints + kCentre) * kPitch;
  const V travel_gain = over_spread(subtract_means(centre, 3, rows(groups.travel)));

  for (Size t = 0; t < kSamples; t += kStep) {
    const float* now = points + t;
    const auto at = [&](Size first) { return rows(first) + t; };
    const Point root = point(now, joints + kRoot), root_velocity = velocity(now, joints + kRoot);
    const Point along = unit(point(now, joints + kAlong));
    const Point normal = unit(cross(along, point(now, joints + kAcross)));
    const Point side = cross(along, normal);
    const auto local = [&](const Point& a) {
      return Point{dot(a, along), dot(a, normal), dot(a, side)};
    };
    const auto span = [&](const Index* ends) { return point(now, ends[1]) - point(now, ends[0]); };
    for (Size joint = 0; joint < joints; ++joint) {
      const Point pose = point(now, joint) - root, moved = velocity(now, joint);
      put(at(groups.pose), joint, pose);
      put(at(groups.local_pose), joint, local(pose));
      put(at(groups.pose_velocity), joint, softened(moved - root_velocity, 0.02f));
      put(at(groups.velocity), joint, softened(moved, 0.02f));
      put(at(groups.path), joint, point(at(groups.path), joint) * path_gain);
      put(at(groups.smooth_velocity), joint, softened(point(now, joints + kAnchors + joint), 0.3f));
    }
    for (Size bone = 0; bone < links.bones; ++bone) {
      const Point direction = unit(span(links.bone_ends + 2 * bone));
      put(at(groups.bone), bone, direction);
      put(at(groups.local_bone), bone, local(direction));
    }
    for (Size pair = 0; pair < links.pairs; ++pair) {
      store(at(groups.distance + pair), length(span(links.pair_ends + 2 * pair)));
    }
    const Point travel = point(at(groups.travel), 0);
    put(at(groups.travel), 0, softened(travel, 0.3f));
    put(at(groups.travel), 1, travel * travel_gain);
    put(at(groups.travel), 2, softened(velocity(now, joints + kCentre), 0.02f));
  }
  subtract_means(rows(groups.pose), 3 * joints, rows(groups.pose_change));
  subtract_means(rows(groups.distance), links.pairs, rows(groups.distance_change));
  for (int t = 0; t < kSamples; ++t) {
    rows(groups.duration)[t] = log_seconds;
    rows(groups.time)[t] = static_cast<float>(t);
    rows(groups.one)[t] = 1;
  }
}

void standardise(float* channels, Size rows, const float* centres, const float* gains) {
  const V bound(12);  // so that a tracker's wild frame cannot swamp the rest
  for (Size row = 0; row < rows; ++row, channels += kPitch) {
    for (Size t = 0; t < kSamples; t += kStep) {
      const V value = (load(channels + t) - V(centres[row])) * V(gains[row]);
      store(channels + t, select(value == value, min(max(value, -bound), bound), V(0)));
    }
    const float first = channels[0], last = channels[kSamples - 1];
    for (Size t = 0; t < kMargin; ++t) channels[t - kMargin] = first, channels[kSamples + t] = last;
  }
}

}  // namespace
}  // namespace poseseek::classify
