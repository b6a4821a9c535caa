#include "core/search/tile.hpp"

#include <array>

namespace poseseek {

template <class T>
Lookahead lookahead_at(const Frames<T>& frames, Size first) {
  constexpr Size kLineBytes = 64;
  if (first >= frames.count) return {};
  struct Axis {
    Size stride, count;
  };
  std::array<Axis, 3> axes{{{frames.frame_stride, std::min(kTileFrames, frames.count - first)},
                            {frames.group_stride, frames.groups},
                            {frames.value_stride, frames.values}}};
  Lookahead ahead{reinterpret_cast<const char*>(frames.data + first * frames.frame_stride),
                  sizeof(T), 1};
  for (Axis& axis : axes) {
    axis.stride *= axis.count > 1 ? Size{sizeof(T)} : 0;
    if (axis.stride < 0) ahead.first += axis.stride * (axis.count - 1);
    axis.stride = std::abs(axis.stride);
  }
  std::ranges::sort(axes, {}, &Axis::stride);
  if (axes[0].stride > kLineBytes) return {};  // every value has a cache line to itself
  for (const auto [stride, count] : axes) {
    if (ahead.runs > 1) {
      ahead.outer_stride = stride;
      ahead.runs *= count;
    } else if (stride <= ahead.run_bytes + kLineBytes) {
      ahead.run_bytes += stride * (count - 1);
    } else {
      ahead.inner_stride = stride;
      ahead.runs = ahead.inner_runs = count;
    }
  }
  ahead.run_bytes += kLineBytes / 2;  // a run seldom begins with a cache line
  return ahead;
}

template Lookahead lookahead_at(const Frames<float>&, Size);
template Lookahead lookahead_at(const Frames<double>&, Size);

}  // namespace poseseek
