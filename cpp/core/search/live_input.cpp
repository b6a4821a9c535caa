#include "core/search/live_input.hpp"

#include <cmath>
#include <stdexcept>
#include <utility>

namespace poseseek {

void LiveRules::copy_pose(const Joints& pushed, Size frame, double* pose) const {
  std::visit(
      [&](const auto& frames) {
        const auto* const values = frames.data + frame * frames.frame_stride;
        for (Size joint = 0; joint < joints_read(); ++joint) {
          const Size place = places.empty() ? joint : places[joint];
          for (Size axis = 0; axis < dimensions; ++axis) {
            *pose++ = place == kNoPlace
                          ? NAN
                          : values[place * frames.group_stride + axis * frames.value_stride];
          }
        }
      },
      pushed);
}

LiveInput::LiveInput(LiveRules rules)
    : rules_(std::move(rules)),
      pose_size_(rules_.joints_read() * rules_.dimensions),
      pause_margin_(static_cast<Size>(std::ceil(rules_.memory * rules_.fps)) + 8),
      lost_(rules_.joints, rules_.dimensions),
      pacer_(rules_.joints * rules_.dimensions, rules_.fps),
      batch_(kTileFrames * pose_size_) {}

void LiveInput::restart() {
  lost_ = LostJoints(rules_.joints, rules_.dimensions);
  pacer_ = Pacer(rules_.joints * rules_.dimensions, rules_.fps);
  is_timed_.reset();
  batched_ = skipped_ = next_frame_ = 0;
}

void LiveInput::push(const Joints& frames, const double* times, Execution& execution,
                     const Take& take) {
  const Size count = frame_count(frames);
  if (count == 0) return;
  if (is_timed_ == (times == nullptr)) {
    throw std::invalid_argument(
        "give a time with every frame of a stream or with none: flush it to begin a new one");
  }
  if (times) {
    push_timed(frames, times, execution, take);
  } else {
    // Batches are checked one at a time, so the chunk is copied, and with that checked, before.
    const bool is_placed = !rules_.places.empty();
    const std::span<const double> copy = lost_.blanked(frames, is_placed);
    const Joints poses =
        copy.empty() ? frames : Joints(packed_frames(copy, rules_.joints, rules_.dimensions));
    if (!is_placed) take(0, poses);
    for (Size frame = 0; is_placed && frame < count; ++frame) {
      if (frame % kTileFrames == kTileFrames - 1) execution.checkpoint();
      rules_.copy_pose(poses, frame, next_pose(take));
    }
    is_timed_ = false;
  }
  hand_on(take);
  lost_.release_large_copy();
}

void LiveInput::push_timed(const Joints& frames, const double* times, Execution& execution,
                           const Take& take) {
  const Size count = frame_count(frames), size = rules_.joints * rules_.dimensions;
  pacer_.check({times, times + count});
  const std::span<const double> poses = lost_.blanked(frames, true);
  is_timed_ = true;
  const auto add = [&](Size frame, std::span<const double> pose) {
    fill_pause(frame - std::exchange(next_frame_, frame + 1), take);
    rules_.copy_pose(packed_frames(pose, rules_.joints, rules_.dimensions), 0, next_pose(take));
  };
  for (Size at = 0; at < count; ++at) {
    if (at > 0) execution.checkpoint();
    pacer_.pace(poses.subspan(at * size, size), times[at], std::ref(add));
  }
}

void LiveInput::fill_pause(Size frames, const Take& take) {
  const Size skipped = frames - 2 * pause_margin_;
  if (skipped <= 0) return add_empty(frames, take);
  add_empty(pause_margin_, take);
  hand_on(take);
  skipped_ = skipped;
  add_empty(pause_margin_, take);
}

void LiveInput::add_empty(Size frames, const Take& take) {
  for (; frames > 0; --frames) std::fill_n(next_pose(take), pose_size_, NAN);
}

double* LiveInput::next_pose(const Take& take) {
  if (batched_ == kTileFrames) hand_on(take);
  return &batch_[batched_++ * pose_size_];
}

void LiveInput::hand_on(const Take& take) {
  if (batched_ == 0) return;
  const auto poses = std::span<const double>(batch_).first(std::exchange(batched_, 0) * pose_size_);
  take(std::exchange(skipped_, 0), packed_frames(poses, rules_.joints_read(), rules_.dimensions));
}

}  // namespace poseseek
