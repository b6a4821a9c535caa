#include "core/search/joint_tile.hpp"

#include <cmath>
#include <limits>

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
      layout_(layout),
      context_(context),
      tile_(layout.joints * layout.up.dimensions, context,
            kTileFrames + (context ? context + 2 * kWholeVectors : 0)),
      bridge_costs_(1) {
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
  bridged_ = false;
  for (const Run& run : runs_) load_run(joints, run, first, count);
}

template <class T>
void JointTile<T>::load_run(const Frames<T>& joints, Run run, Size first, Size count) {
  // Columns, from frame `first`. Starting on a whole vector keeps the stores aligned.
  const Size begin = -std::min(first, tile_.margin());
  const Size end = std::min(count + context_, joints.count - first);
  const Size dimensions = joints.values, rows = run.count * dimensions;
  Frames<T> chosen = joints;
  chosen.data += run.first * joints.group_stride;
  chosen.groups = run.count;
  T* const top = row(run.first * dimensions);
  kernels_.to_tile(chosen, first + begin, end - begin, top + begin, stride());
  if (kernels_.has_unusual(top + begin, stride(), rows, end - begin, kLargest<T>)) {
    if (!bridged_) std::fill_n(bridge_costs_.row(), kTileFrames, 0.0f);
    for (Size joint = run.first; joint < run.first + run.count; ++joint) {
      if (kernels_.has_unusual(row(joint * dimensions) + begin, stride(), dimensions, end - begin,
                               kLargest<T>)) {
        bridge(joints, joint, first, std::max(begin, -context_), end, count);
      }
    }
  }
  if (begin <= -context_ && end == count + context_) return;
  for (Size index = 0; index < rows; ++index) {
    T* values = top + index * stride();
    if (begin > -context_) std::fill(values - context_, values + begin, values[begin]);
    std::fill(values + end, values + padded<T>(count) + context_, values[end - 1]);
  }
}

template <class T>
void JointTile<T>::bridge(const Frames<T>& joints, Size joint, Size first, Size begin, Size end,
                          Size count) {
  const Size dimensions = joints.values, longest = layout_.longest_bridge;
  const T* const series = joints.data + joint * joints.group_stride;
  const auto value = [&](Size column, Size axis) {
    return series[(first + column) * joints.frame_stride + axis * joints.value_stride];
  };
  const auto missing = [&](Size column) {
    const T size = largest_magnitude(value(column, 0), value(column, 1),
                                     dimensions == 3 ? value(column, 2) : T(0));
    if (size > kLargest<T>) throw std::overflow_error("a coordinate is infinite or too large");
    return std::isnan(size);
  };
  T* const target = row(joint * dimensions);
  for (Size column = begin; column < end;) {
    if (!missing(column)) {
      ++column;
      continue;
    }
    // The frames on either side of the gap, which are only looked for as far as could matter.
    Size before = column - 1, after = column + 1;
    while (first + before >= 0 && column - before <= longest && missing(before)) --before;
    while (first + after < joints.count && after < end + longest && missing(after)) ++after;
    const bool short_gap =
        first + before >= 0 && first + after < joints.count && after - before - 1 <= longest;
    for (; column < std::min(after, end); ++column) {
      const T share = static_cast<T>(column - before) / static_cast<T>(after - before);
      for (Size axis = 0; axis < dimensions; ++axis) {
        target[axis * stride() + column] =
            short_gap ? value(before, axis) + share * (value(after, axis) - value(before, axis))
                      : std::numeric_limits<T>::quiet_NaN();
      }
      if (short_gap && column >= 0 && column < count) {
        bridge_costs_.row()[column] += layout_.cost_if_bridged[joint];
        bridged_ = true;
      }
    }
  }
}

template class JointTile<float>;
template class JointTile<double>;

}  // namespace poseseek
