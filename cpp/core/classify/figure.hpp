// Brings a resampled clip to a standard size and heading, and completes its unseen joints.
#pragma once

#include <vector>

#include "kernels/classify/tables.hpp"

namespace poseseek::classify {

// What is known of a skeleton and of its typical build. Joint indices count within `joints`.
struct Figure {
  Size source_joints;
  std::vector<Index> joints;        // those of the skeleton that are used
  std::vector<Index> mirrors;       // (joints): the one on the other side, or itself
  std::vector<Index> nearest;       // (joints, joints): by distance along the bones
  std::vector<Index> bones, pairs;  // two ends each
  std::vector<float> bone_lengths;  // typical, with a mean of 1
  std::vector<float> trunk;         // (joints): weights that sum to -1 at its base and 1 at its top
  std::vector<Index> sides;         // two ends each: lines across the figure
  std::vector<float> side_weights;
  std::vector<float> rest;  // (joints, 3): the mean pose
  float size;               // the typical mean bone length, in the callers' units
  bool flat;                // 2D
  bool turns;               // whether each clip is turned about +y to face one way

  Size count() const { return std::ssize(joints); }
  Size velocity_of(Size joint) const { return count() + kAnchors + joint; }
  Size posed_points() const { return 2 * count() + kAnchors; }
  Links links() const;
  Groups groups() const;
  // Throws std::invalid_argument unless sizes agree and indices are in range.
  void check() const;

  // From places and velocities of (kSamples, source_joints, 3) to (kSamples, posed_points(), 3), in
  // mean bone lengths.
  void pose(const float* samples, const float* velocities, bool mirrored, float* posed) const;
};

// Throws std::invalid_argument with the name of what is unsound.
void require(bool sound, const char* name);

}  // namespace poseseek::classify
