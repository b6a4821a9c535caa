// A pattern's distance at every frame of one series.
#pragma once

#include <cstdint>

#include "core/parallel.hpp"
#include "core/search/descriptor.hpp"
#include "core/search/elastic.hpp"
#include "core/search/pyramid.hpp"

namespace poseseek {

// rows[s][t] is the distance of the window of the s-th length that starts at frame t, or infinity.
template <class T>
void pyramid_profile(const Pyramid<T>& pyramid, const Frames<T>& series, std::span<T* const> rows,
                     Execution& execution);

// distances[t] and starts[t] describe the best window that ends at frame t: infinity and -1 if
// none fits. `starts` may be null.
template <class T>
void elastic_profile(const Elastic<T>& elastic, const Frames<T>& series, T* distances,
                     std::int64_t* starts, Execution& execution);

// Lowers curve[t] to the distance of the pattern's best window that ends at frame t.
void lower_curve(const Descriptor& descriptor, const Pattern<float>& pattern, const Joints& joints,
                 float* curve, Execution& execution);

// The sum of absolute differences of two arrays of one shape, divided by frames times groups.
template <class T>
double ps_distance(const Frames<T>& a, const Frames<T>& b, Execution& execution);

}  // namespace poseseek
