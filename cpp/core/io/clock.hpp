// Times that are written as a clock shows them.
#pragma once

#include <optional>
#include <string_view>

namespace poseseek {

// The seconds in 14:05:09.25, 2:05:09.25 PM, 14:05:09:250 or 05:09.25, or nothing for other text.
//
// Before the clock, a date with its year first or pandas' "2 days" is added. Other dates are passed
// over, as the order of their day and month is unknown. After it, a zone such as +01:00 is taken
// off. A fourth field counts milliseconds. 14:05 is no time, as it could be hours or minutes.
std::optional<double> clock_seconds(std::string_view cell);

}  // namespace poseseek
