// How much of a match was really seen.
#pragma once

#include <span>

#include "core/search/descriptor.hpp"

namespace poseseek {

// The share of these joints that are there in both the example and the window, at an even pace.
double coverage(const Joints& example, const Joints& window, std::span<const Size> joints);

}  // namespace poseseek
