// Moves joints straight across their short gaps, in a tile that to_tile filled
// (kernels/layout.hpp).
#pragma once

#include "kernels/layout.hpp"

namespace poseseek {

// A point is missing if any of its coordinates is NaN.
template <class T>
struct Bridging {
  Size longest;        // the most frames in a gap that is bridged
  const float* costs;  // for each joint, what bridging it adds to a frame's cost
  T largest;           // the limit on the coordinates of a point that is not missing
};

struct GapsFound {
  bool any = false, too_large = false;
};

template <class T>
struct BridgeKernels {
  // Column 0 of `tile` and of `frame_costs` is frame `first` of `joints`, and lies on a whole
  // vector. Fills the gaps within columns [begin, end): short ones with a line, others with NaN. A
  // gap that reaches past those columns is followed in `joints`. A vector more on either side of
  // them must exist: it may be read, and written back unchanged.
  GapsFound (*bridge)(const Frames<T>& joints, Size first, Size begin, Size end,
                      const Bridging<T>& bridging, T* tile, Size stride, float* frame_costs);
};

}  // namespace poseseek
