// What a recording's points show of the things that its file does not say. Only `prominence` visits
// every frame, so a look at a memory-mapped file does not read all of it.
//
// Each throws std::invalid_argument unless the points have 2 or 3 dimensions and hold those named.
#pragma once

#include <array>
#include <utility>
#include <vector>

#include "core/io/points.hpp"

namespace poseseek {

// Whether x and y are pixels and z is in some far smaller unit, as MediaPipe's often is.
bool depth_is_void(const StridedPoints& joints);

// Whether x and y are shares of a picture's width and height.
bool is_normalised(const StridedPoints& joints);

// The frames in which a person is seen, then how much they move: a false body stands still.
std::pair<Size, double> prominence(const StridedPoints& joints);

// The mean of the unit vectors that lead from the lowest level to the highest, or zero if no frame
// shows one. A level is the points at one height of a standing body.
std::array<double, 3> mean_rise(const StridedPoints& joints,
                                const std::vector<std::vector<Size>>& levels);

// The share by which the distance from a point to its nearest neighbour typically changes. Bones
// keep their length, so it is small for any skeleton. NaN if too few frames or points are seen.
double stretch(const StridedPoints& joints);

struct RestBone {
  Size start, end;
  // In any unit; NaN if unknown.
  double length;
};

// The mean deviation of log(length / rest length) over the bones, whatever the body's size.
// Infinite if they join points that are no neighbours, and NaN if too few are seen.
double misfit(const StridedPoints& joints, const std::vector<RestBone>& bones);

}  // namespace poseseek
