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
  // (count) or null: a tracker's ids, from 0 to below `count` and not twice in a frame, or -1.
  const std::int64_t* ids = nullptr;
};

// Writes each detection's track. An id is its own track, which detections without one may join.
// Other tracks get rising numbers above the ids, in order of appearance. In each frame, detections
// join tracks at the least total distance. A track that has not been seen for more than `patience`
// frames is over, unless its person was and is the only one in view, and has no id.
void link_tracks(const Detections& detections, Size patience, std::int64_t* tracks,
                 Execution& execution);

}  // namespace poseseek
