#include "core/search/coverage.hpp"

#include <cmath>
#include <stdexcept>

namespace poseseek {
namespace {

template <class T>
bool is_missing(const Frames<T>& frames, Size frame, Size joint) {
  const T* point = frames.data + frame * frames.frame_stride + joint * frames.group_stride;
  bool found = false;
  for (Size axis = 0; axis < frames.values; ++axis) {
    found |= std::isnan(point[axis * frames.value_stride]);
  }
  return found;
}

}  // namespace

double coverage(const Joints& example, const Joints& window, std::span<const Size> joints) {
  return std::visit(
      [&](const auto& ours, const auto& theirs) {
        for (const Size joint : joints) {
          if (joint < 0 || joint >= std::min(ours.groups, theirs.groups)) {
            throw std::invalid_argument("a compared joint does not exist");
          }
        }
        if (ours.count == 0 || theirs.count == 0 || joints.empty()) return 0.0;
        const Size steps = std::max(ours.count, theirs.count);
        Size missing = 0;
        for (Size step = 0; step < steps; ++step) {
          const Size our = step * ours.count / steps, their = step * theirs.count / steps;
          for (const Size joint : joints) {
            missing += is_missing(ours, our, joint) || is_missing(theirs, their, joint);
          }
        }
        return 1 - static_cast<double>(missing) / static_cast<double>(steps * std::ssize(joints));
      },
      example, window);
}

}  // namespace poseseek
