// What is done to a tracker's live frames before they are compared: lost joints become missing, and
// stamped frames are put on a steady rate.
//
// Both look only at earlier frames, so their results do not depend on how a stream is cut into
// chunks.
#pragma once

#include <cstdint>
#include <functional>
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
  // throws std::overflow_error. The copy holds until the next call.
  std::span<const double> blanked(const Joints& frames, bool always);
  // Room for a small copy is kept, so that steady pushing does not allocate.
  void release_large_copy();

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
  std::vector<double> poses_;
};

// Frame n is at n / fps after the first stamp. It takes the pose that is stamped with about that
// time, or else a blend of those before and after it, unless the tracker paused between them.
class Pacer {
 public:
  // Gets rising frame numbers with their poses. The frames that are left out are missing.
  using Add = std::function<void(Size frame, std::span<const double> pose)>;

  Pacer(Size values_per_pose, double fps);

  // Throws std::invalid_argument unless the times can come next.
  void check(std::span<const double> times) const;
  // Adds the frames that this pose completes.
  void pace(std::span<const double> pose, double time, const Add& add);
  double first_time() const { return first_time_; }

 private:
  // Whether a step, in frames, is a pause and not just the tracker's own slower rate.
  bool is_pause(double step);

  double fps_, first_time_ = 0, last_time_ = 0;
  std::int64_t next_frame_ = 0;
  std::vector<double> last_pose_, blend_, recent_steps_;
};

}  // namespace poseseek
