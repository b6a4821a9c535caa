// Moves values between callers' arrays and tiles.
//
// A tile holds a stretch of a series with lanes along time: row f is feature f, and rows are a
// whole number of vectors apart. Kernels may read and write a row up to the next whole vector.
#pragma once

#include "kernels/isa.hpp"

namespace poseseek {

// A (frames, groups, values) array with any strides, counted in elements. A group is a joint or a
// bone, and feature g * values + v is value v of group g.
template <class T>
struct Frames {
  const T* data;
  Size count, groups, values;
  Size frame_stride, group_stride, value_stride;

  // Whether a frame's features lie in one piece, and whether all the frames do.
  [[gnu::always_inline]] bool dense() const {
    return (values == 1 || value_stride == 1) && (groups == 1 || group_stride == values);
  }
  [[gnu::always_inline]] bool adjoin() const { return dense() && frame_stride == groups * values; }
};

template <class T>
struct LayoutKernels {
  // Frames [first, first + count) into a tile. The last vector is padded with the last frame.
  void (*to_tile)(const Frames<T>& frames, Size first, Size count, T* tile, Size stride);
  // A tile into `count` contiguous frames of `features`.
  void (*from_tile)(const T* tile, Size stride, Size features, Size count, T* frames);
  // to_tile, which also tells whether the frames may have a NaN or a magnitude above `limit`.
  bool (*to_tile_checked)(const Frames<T>& frames, Size first, Size count, T* tile, Size stride,
                          T limit);
};

}  // namespace poseseek
