// What is done to a tracker's live frames before they are compared: lost joints become missing, and
// stamped frames are put on a steady rate.
//
// Both look only at earlier frames, so their results do not depend on how a stream is cut into
// chunks.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/search/descriptor.hpp"

namespace poseseek {

// Trackers put a joint that they have lost at the origin, or at -1 on every axis. But the root
// of centred data is truly at the origin: it has never been anywhere else, and the body is near.
class LostJoints {
 public:
  LostJoints(Size joints, Size dimensions);

  // A packed copy of the frames, with NaN for lost joints. It is empty if none is lost, unless
  // `always` is set. A chunk with an infinite coordinate changes nothing: it is left as it is, or
  // throws std::overflow_error.
  std::vector<double> blanked(const Joints& frames, bool always);

 private:
  enum class Role : char { kUnknown, kRoot, kMoving };

  // Whether no joint is lost in a frame, and none shows a new role.
  template <class T>
  bool is_ordinary(const Frames<T>& frames, Size frame) const;
  // Blanks one pose in place. Returns whether a joint was lost.
  bool blank(double* pose);
  bool is_centred(const double* pose) const;

  Size dimensions_;
  std::vector<Role> roles_;
  std::vector<Size> seen_, at_origin_;  // joints of the present pose
};

struct PacedFrames {
  std::vector<double> poses;
  std::vector<std::int64_t> frames;  // rising; those that are left out are missing
};

// Frame n is at n / fps after the first stamp. It takes the pose that is stamped with about that
// time, or else a blend of those before and after it, unless the tracker paused between them.
class Pacer {
 public:
  Pacer(Size values_per_pose, double fps);

  // Throws std::invalid_argument unless the times can come next.
  void check(std::span<const double> times) const;
  PacedFrames pace(std::span<const double> poses, std::span<const double> times);

 private:
  // Whether a step, in frames, is a pause and not just the tracker's own slower rate.
  bool is_pause(double step);

  double fps_, first_time_ = 0, last_time_ = 0;
  std::int64_t next_frame_ = 0;
  std::vector<double> last_pose_, recent_steps_;
};

}  // namespace poseseek
