// Points that a tracker lost, and wrote as 0, 0, 0 or -1, -1, -1 in place of a position.
#pragma once

#include <cstdint>
#include <vector>

#include "core/io/points.hpp"

namespace poseseek {

// A flag for each (frame, point) that is lost, or nothing if none is. Two kinds of point truly lie
// at such a mark, and are kept:
// - the root of centred data, which is at the origin throughout, and near to the rest of the body;
// - a point that passes through, arriving and leaving by steps of its usual size.
std::vector<std::uint8_t> lost_points(const StridedPoints& joints);

}  // namespace poseseek
