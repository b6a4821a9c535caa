// Rough distances for a pyramid with linear interpolation, from the costs of the nearest frames.
//
// Exact ones need a row of costs for every fraction of a frame, which is several times the work.
// But from one frame to the next, no cost changes by more than the features do. So a row that lies
// a fraction f from its nearest frame costs at least what it costs there, less f times that change.
#pragma once

#include "core/search/pyramid.hpp"

namespace poseseek {

// A scan that gives those lower bounds while it is rough, and otherwise what `exact` gives.
std::unique_ptr<Scan<float>> with_linear_bounds(const Pyramid<float>& pyramid,
                                                std::unique_ptr<Scan<float>> exact);

}  // namespace poseseek
