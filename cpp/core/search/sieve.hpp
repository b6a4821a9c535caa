// Bounds for all of a shard's frames, with no more work than pays.
#pragma once

#include "core/search/bound.hpp"

namespace poseseek {

struct SievedSearch {
  Bounds variants;
  // The distance that the last match is expected to have, or infinity. It only decides how tight
  // the bounds are made: those above it are left rough, and where nearly all are below, they are 0.
  double likely;
  Size most;      // matches that are wanted; with 0, bounding is never given up
  float* bounds;  // an entry for every kBoundFrames, which receives the least over the variants
};

// One pass over `tiles` of codes for several searches.
void lower_bounds(std::span<const SievedSearch> searches, const Code* codes, Size tiles,
                  Execution& execution);

}  // namespace poseseek
