// Puts several individuals in an order that does not depend on how they were listed.
#pragma once

#include "core/classify/track.hpp"

namespace poseseek::classify {

// The first of the orders in which an individual moves more than those after it. `numbers` are
// (orders, joints): the number from 0 that each joint's individual has in each order.
Size liveliest_order(const Clip& clip, std::span<const Size> numbers);

}  // namespace poseseek::classify
