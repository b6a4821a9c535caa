#include "core/search/joint_tile.hpp"

#include <stdexcept>

#include "core/coordinates.hpp"

namespace poseseek {
namespace {

// Joints are described in their own precision, so a plain search of float64 has more room.
template <class T>
constexpr T kLargest = sizeof(T) == 4 ? T(kLargestCoordinate) : T(1e150);

// Fewer joints than this are quicker to load than to leave out.
constexpr Size kFewestSkipped = 12;

}  // namespace

template <class T>
JointTile<T>::JointTile(const JointLayout& layout, Size context, const std::vector<bool>& read)
    : kernels_(kernels<LayoutKernels<T>>()),
      bridge_kernels_(kernels<BridgeKernels<T>>()),
      layout_(layout),
      context_(context),
      tile_(layout.joints * layout.up.dimensions,
            padded<T>(context) + 1,  // bridging reads one more
            kTileFrames + (context ? context + 2 * kWholeVectors : 0)),
      bridge_costs_(1, context, kTileFrames + context) {
  Size first = 0, stop = 0;
  for (Size joint = 0; joint <= layout.joints; ++joint) {
    const bool is_end = joint == layout.joints;
    if (!is_end && !read.empty() && !read[joint]) continue;
    const bool skips = joint - stop >= kFewestSkipped;
    if (!skips) stop = joint;
    if ((skips || is_end) && stop > first) runs_.push_back({first, stop - first});
    if (skips) first = joint;
    stop = joint + 1;
  }
}

template <class T>
void JointTile<T>::load(const Frames<T>& joints, Size first, Size count) {
  if (has_gaps_) std::fill_n(bridge_costs_.row() - context_, kTileFrames + 2 * context_, 0.0f);
  has_gaps_ = false;
  for (const Run& run : runs_) load_run(joints, run, first, count);
}

template <class T>
void JointTile<T>::load_run(const Frames<T>& joints, Run run, Size first, Size count) {
  // Columns, from frame `first`. Starting on a whole vector keeps the stores aligned.
  const Size begin = -std::min(first, padded<T>(context_));
  const Size end = std::min(count + context_, joints.count - first);
  const Size dimensions = joints.values, rows = run.count * dimensions;
  Frames<T> chosen = joints;
  chosen.data += run.first * joints.group_stride;
  chosen.groups = run.count;
  T* const top = row(run.first * dimensions);
  if (kernels_.to_tile_checked(chosen, first + begin, end - begin, top + begin, stride(),
                               kLargest<T>)) {
    const Bridging<T> bridging{layout_.longest_bridge, &layout_.cost_if_bridged[run.first],
                               kLargest<T>};
    const GapsFound found = bridge_kernels_.bridge(chosen, first, std::max(begin, -context_), end,
                                                   bridging, top, stride(), bridge_costs_.row());
    has_gaps_ |= found.any;
    if (found.too_large) throw std::overflow_error("a coordinate is infinite or too large");
  }
  if (begin <= -context_ && end == count + context_) return;
  for (Size index = 0; index < rows; ++index) {
    T* values = top + index * stride();
    if (begin > -context_) std::fill(values - context_, values + begin, values[begin]);
    std::fill(values + end, values + padded<T>(count) + context_, values[end - 1]);
  }
}

template class JointTile<float>;
template class JointTile<double>;

}  // namespace poseseek
