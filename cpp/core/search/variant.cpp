#include "core/search/variant.hpp"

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

void check_has(const Joints& poses, std::span<const Size> joints) {
  const Size count = std::visit([](const auto& frames) { return frames.groups; }, poses);
  const auto exists = [&](Size joint) { return 0 <= joint && joint < count; };
  if (frame_count(poses) == 0 || joints.empty() || !std::ranges::all_of(joints, exists)) {
    throw std::invalid_argument("expected frames that have all of the compared joints");
  }
}

}  // namespace

Variant::Variant(std::shared_ptr<const Pattern<float>> pattern, const Joints& poses,
                 std::vector<Size> compared_joints, Lacking lacking, double seconds, double fps,
                 Size label, bool is_mirrored)
    : pattern_(std::move(pattern)),
      compared_joints_(std::move(compared_joints)),
      lacking_(lacking),
      seconds_(seconds),
      fps_(fps),
      label_(label),
      frames_(frame_count(poses)),
      is_mirrored_(is_mirrored) {
  check_has(poses, compared_joints_);
  if (!has_gap(poses)) return;
  std::visit(
      [&](const auto& frames) {
        for (Size frame = 0; frame < frames_; ++frame) {
          for (const Size joint : compared_joints_) {
            missing_.push_back(is_missing(frames, frame, joint));
          }
        }
      },
      poses);
}

double Variant::coverage(const Joints& window) const {
  check_has(window, compared_joints_);
  if (missing_.empty() && !has_gap(window)) return 1 - lacking_.share;
  const Size steps = std::max(frames_, frame_count(window)), joints = std::ssize(compared_joints_);
  Size missing = 0;
  std::visit(
      [&](const auto& frames) {
        for (Size step = 0; step < steps; ++step) {
          const Size ours = step * frames_ / steps, theirs = step * frames.count / steps;
          for (Size at = 0; at < joints; ++at) {
            missing += (!missing_.empty() && missing_[ours * joints + at]) ||
                       is_missing(frames, theirs, compared_joints_[at]);
          }
        }
      },
      window);
  const double seen = 1 - static_cast<double>(missing) / static_cast<double>(steps * joints);
  return seen * (1 - lacking_.share);
}

}  // namespace poseseek
