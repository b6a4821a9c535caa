// Links the bodies that a tracker found in single frames into people.
#pragma once

#include <cstdint>

#include "core/parallel.hpp"

namespace poseseek {

struct Detections {
  // (count, joints, dimensions), NaN where missing.
  const float* points;
  // (count), not decreasing.
  const std::int64_t* frames;
  Size count, joints, dimensions;
};

// Writes each detection's track, numbered in order of appearance. A track that has not been seen
// for more than `patience` frames is over, unless its person was and is the only one in view.
void link_tracks(const Detections& detections, Size patience, std::int64_t* tracks,
                 Execution& execution);

}  // namespace poseseek
