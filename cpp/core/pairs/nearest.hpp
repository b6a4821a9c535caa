// The nearest other places of some windows, by their fingerprints (kernels/pairs/nearest.hpp).
#pragma once

#include <span>

#include "core/parallel.hpp"
#include "kernels/pairs/nearest.hpp"

namespace poseseek {

// Each window has a fingerprint, and lasts from its start up to its stop on one line of time.
struct Fingerprints {
  std::span<const std::uint8_t> bytes;
  std::span<const Size> starts, stops;
};

// For each of the windows in `queries`, writes up to `count` others and their squared distances,
// nearest first. None of them overlaps the query or another. Places left over get -1 in both.
//
// Windows are taken in their order. One is kept unless a kept one that overlaps it is as near, and
// then those that it overlaps go. Once `count` are kept, later ones must be nearer than the last.
void nearest_windows(const Fingerprints& windows, std::span<const Size> queries, Size count,
                     Size* neighbours, std::int32_t* distances, Execution& execution);

}  // namespace poseseek
