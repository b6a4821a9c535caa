// Series are worked through in tiles that fit the first-level cache (layout: kernels/layout.hpp).
#pragma once

#include "core/buffer.hpp"
#include "core/dispatch.hpp"
#include "kernels/layout.hpp"
#include "kernels/search/cost.hpp"

namespace poseseek {

inline constexpr Size kTileFrames = 128;
// A multiple of every instruction set's lane count.
inline constexpr Size kWholeVectors = 16;

// Rows of `width` columns, with `margin` more to the left of column 0 and a spare vector at the
// end.
template <class T>
class Tile {
 public:
  Tile() = default;
  explicit Tile(Size rows, Size margin = 0, Size width = kTileFrames)
      : margin_(padded<T>(margin)),
        stride_(odd_lines(margin_ + padded<T>(width))),
        buffer_(rows * stride_ + padded<T>(1)) {}

  T* row(Size index = 0) const { return buffer_.data() + index * stride_ + margin_; }
  Size stride() const { return stride_; }
  Size margin() const { return margin_; }

 private:
  // Rows an odd number of cache lines apart spread over all the cache's sets.
  static Size odd_lines(Size columns) { return columns | padded<T>(1); }

  Size margin_ = 0, stride_ = 0;
  Buffer<T> buffer_;
};

// Unscaled features of `count` frames. `bridge_costs`, unless null, is what each frame adds to a
// distance because joints were bridged in it.
template <class T>
struct RawTile {
  const T* values;
  Size stride, count;
  const T* bridge_costs = nullptr;
};

// The memory to prefetch for the tile that starts at `first`.
template <class T>
Lookahead lookahead_at(const Frames<T>& frames, Size first);

// The first frame that for_tiles visits.
inline Size warm_up_start(Size first, Size reach) {
  return std::max<Size>(0, first - round_up(reach, kWholeVectors));
}

// Calls visit(frame, count) for tiles that cover [first - reach, stop) within the series. One of
// them starts at `first`, and only the last holds a part of a vector.
template <class Visit>
void for_tiles(Size first, Size stop, Size reach, Visit visit) {
  Size frame = warm_up_start(first, reach);
  while (frame < stop) {
    const Size count = std::min(kTileFrames, (frame < first ? first : stop) - frame);
    visit(frame, count);
    frame += count;
  }
}

// Calls visit(frame, raw tile) along a window of features. `bridge_costs` may be null.
template <class T, class Visit>
void for_raw_tiles(const Frames<T>& window, const T* bridge_costs, Visit visit) {
  const Tile<T> raw(window.groups * window.values), bridge_tile(1);
  for_tiles(0, window.count, 0, [&](Size frame, Size count) {
    kernels<LayoutKernels<T>>().to_tile(window, frame, count, raw.row(), raw.stride());
    if (bridge_costs) std::copy_n(bridge_costs + frame, count, bridge_tile.row());
    visit(frame, RawTile<T>{raw.row(), raw.stride(), count, bridge_tile.row()});
  });
}

}  // namespace poseseek
