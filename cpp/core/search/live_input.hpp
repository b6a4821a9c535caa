// Turns what a tracker pushes into a model's frames: its joints, at its rate, with pauses filled.
#pragma once

#include <functional>
#include <optional>

#include "core/search/intake.hpp"
#include "core/search/poses.hpp"

namespace poseseek {

inline constexpr Size kNoPlace = -1;

struct LiveRules {
  Size joints, dimensions;  // of the pushed frames
  double fps;
  // For how many seconds a frame can affect what is reported. The middle of a longer pause is
  // skipped, so that a pause takes bounded time.
  double memory;
  // For each of the model's joints, its place among the pushed ones, or kNoPlace. It is empty if
  // the joints are the same.
  std::vector<Size> places;

  Size joints_read() const { return places.empty() ? joints : std::ssize(places); }
  // Writes one pushed frame as the model's joints.
  void copy_pose(const Joints& pushed, Size frame, double* pose) const;
};

class LiveInput {
 public:
  // Gets the next frames, which come after `skipped` empty ones that are not handed on.
  using Take = std::function<void(Size skipped, const Joints& frames)>;

  explicit LiveInput(LiveRules rules);

  // `times` is null, or has one for each frame. It takes none of the frames if it throws
  // std::invalid_argument for their shape or times, or std::overflow_error for an infinite
  // coordinate. It may leave the latter to `take`.
  void push(const Joints& frames, const double* times, Execution& execution, const Take& take);
  void restart();

  // The time of frame 0.
  double first_time() const { return pacer_.first_time(); }

 private:
  void push_timed(const Joints& frames, const double* times, Execution& execution,
                  const Take& take);
  void fill_pause(Size frames, const Take& take);
  void add_empty(Size frames, const Take& take);
  // Room for one more pose in the batch, which is handed on first if it is full.
  double* next_pose(const Take& take);
  void hand_on(const Take& take);

  LiveRules rules_;
  Size pose_size_, pause_margin_;
  LostJoints lost_;
  Pacer pacer_;
  std::optional<bool> is_timed_;
  // Frames are handed on in batches, which are much quicker to describe than single ones.
  std::vector<double> batch_;
  Size batched_ = 0, skipped_ = 0, next_frame_ = 0;
};

}  // namespace poseseek
