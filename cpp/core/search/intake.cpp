#include "core/search/intake.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <limits>
#include <stdexcept>
#include <string>

#include "core/coordinates.hpp"
#include "core/search/poses.hpp"

namespace poseseek {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
// A rig may keep its spine and both hips at the very place of its pelvis.
constexpr std::size_t kMostRoots = 4;
// In frames: a pose whose stamp is this near to a frame's time is taken as it is.
constexpr double kOnTime = 0.25;
// A step of over this many frames, and this many of the tracker's usual steps, is a pause.
constexpr double kPause = 1.6;
constexpr double kLongestBlendSeconds = 0.55;
constexpr std::size_t kRecentSteps = 9;
// Doubles count whole frames exactly up to here.
constexpr double kMostFrames = 1e15;
constexpr std::size_t kMostKeptValues = 1 << 18;

// With the digits that tell two stamps of a clock apart.
std::string text_of(double seconds) {
  char text[32];
  std::snprintf(text, sizeof text, "%.16g", seconds);
  return text;
}

}  // namespace

LostJoints::LostJoints(Size joints, Size dimensions)
    : dimensions_(dimensions), roles_(joints, Role::kUnknown) {
  if (dimensions != 2 && dimensions != 3) throw std::invalid_argument("expected 2D or 3D joints");
  seen_.reserve(joints);
  at_origin_.reserve(joints);
  poses_.reserve(kTileFrames * joints * dimensions);
}

template <class T>
bool LostJoints::is_ordinary(const Frames<T>& frames, Size frame) const {
  bool is_anyone_seen = false;
  for (Size joint = 0; joint < frames.groups; ++joint) {
    const T* point = frames.data + frame * frames.frame_stride + joint * frames.group_stride;
    const T x = point[0], y = point[frames.value_stride];
    const T last = point[(dimensions_ - 1) * frames.value_stride];
    if (roles_[joint] == Role::kMoving) {
      if (x == y && (x == 0 || x == -1)) return false;
      is_anyone_seen = is_anyone_seen || !std::isnan(x + y + last);
    } else if (roles_[joint] == Role::kRoot ? x != 0 || y != 0 || last != 0 : !std::isnan(x)) {
      return false;
    }
  }
  return is_anyone_seen;
}

void LostJoints::release_large_copy() {
  if (poses_.capacity() > std::max(kMostKeptValues, kTileFrames * roles_.size() * dimensions_)) {
    poses_ = std::vector<double>(kTileFrames * roles_.size() * dimensions_);
  }
}

std::span<const double> LostJoints::blanked(const Joints& joints, bool always) {
  poses_.clear();
  std::visit(
      [&](const auto& frames) {
        if (frames.groups != std::ssize(roles_) || frames.values != dimensions_)
          throw std::invalid_argument("the frames must have the stream's joints");
        Size ordinary = 0;
        while (!always && ordinary < frames.count && is_ordinary(frames, ordinary)) ++ordinary;
        if (ordinary == frames.count) return;
        const Size size = frames.groups * dimensions_;
        poses_.resize(frames.count * size);
        double* next = poses_.data();
        for (Size frame = 0; frame < frames.count; ++frame)
          for_values(frames, frame, [&](double value) { *next++ = value; });
        if (std::ranges::any_of(poses_, [](double v) { return std::abs(v) > kLargestCoordinate; }))
          throw std::overflow_error("a coordinate is infinite or too large");
        bool is_any_lost = false;
        for (Size frame = 0; frame < frames.count; ++frame)
          is_any_lost |= blank(&poses_[frame * size]);
        if (!is_any_lost && !always) poses_.clear();
      },
      joints);
  return poses_;
}

bool LostJoints::blank(double* pose) {
  bool is_any_lost = false;
  const auto lose = [&](Size joint) {
    std::fill_n(pose + joint * dimensions_, dimensions_, kMissing);
    is_any_lost = true;
  };
  seen_.clear();
  at_origin_.clear();
  for (Size joint = 0; joint < std::ssize(roles_); ++joint) {
    const double* point = pose + joint * dimensions_;
    const double x = point[0], y = point[1], last = point[dimensions_ - 1];
    if (x == 0 && y == 0 && last == 0) {
      roles_[joint] == Role::kMoving ? lose(joint) : at_origin_.push_back(joint);
    } else if (x == -1 && y == -1 && last == -1) {
      lose(joint);
    } else if (!std::isnan(x + y + last)) {
      roles_[joint] = Role::kMoving;
      seen_.push_back(joint);
    }
  }
  const bool is_body = seen_.size() > 1;
  const auto is_unknown = [&](Size joint) { return roles_[joint] == Role::kUnknown; };
  if (is_body && at_origin_.size() <= kMostRoots && std::ranges::any_of(at_origin_, is_unknown)) {
    // Joints that join a known root at the origin are lost ones.
    const bool are_roots = std::ranges::all_of(at_origin_, is_unknown) && is_centred(pose);
    for (const Size joint : at_origin_)
      if (is_unknown(joint)) roles_[joint] = are_roots ? Role::kRoot : Role::kMoving;
  }
  for (const Size joint : at_origin_)
    if (seen_.empty() || (is_body && roles_[joint] != Role::kRoot)) lose(joint);
  return is_any_lost;
}

// Whether the origin is about as near to the body as its joints are to one another.
bool LostJoints::is_centred(const double* pose) const {
  const double origin[3] = {};
  const auto to_nearest = [&](const double* from) {
    double least = std::numeric_limits<double>::infinity();
    for (const Size joint : seen_) {
      const double* to = pose + joint * dimensions_;
      double square = 0;
      for (Size axis = 0; axis < dimensions_; ++axis) square += std::pow(to[axis] - from[axis], 2);
      if (to != from) least = std::min(least, square);
    }
    return std::sqrt(least);
  };
  const double reach = to_nearest(origin);
  return std::ranges::any_of(
      seen_, [&](Size joint) { return reach < 1.5 * to_nearest(pose + joint * dimensions_); });
}

Pacer::Pacer(Size values_per_pose, double fps)
    : fps_(fps), last_pose_(values_per_pose), blend_(values_per_pose) {
  recent_steps_.reserve(kRecentSteps);
}

void Pacer::check(std::span<const double> times) const {
  if (times.empty()) return;
  const double first = next_frame_ ? first_time_ : times[0];
  double last = next_frame_ ? last_time_ : times[0];
  for (const double time : times) {
    if (!std::isfinite(time)) {
      throw std::invalid_argument("time must be a finite number of seconds, got " + text_of(time));
    }
    if (time < last) {
      throw std::invalid_argument("time must not go backwards, got " + text_of(time) + " after " +
                                  text_of(last) + ": flush the stream to begin a new one");
    }
    if (!((time - first) * fps_ < kMostFrames)) {
      throw std::invalid_argument("time must be in seconds, and " + text_of(time) +
                                  " is too long after the stream's first, " + text_of(first));
    }
    last = time;
  }
}

bool Pacer::is_pause(double step) {
  double usual = 1;
  if (step > kPause && !recent_steps_.empty()) {
    std::array<double, kRecentSteps> steps;
    const auto end = std::ranges::copy(recent_steps_, steps.begin()).out;
    const auto middle = steps.begin() + (recent_steps_.size() - 1) / 2;
    std::nth_element(steps.begin(), middle, end);
    usual = std::max(usual, *middle);
  }
  if (recent_steps_.size() == kRecentSteps) recent_steps_.erase(recent_steps_.begin());
  recent_steps_.push_back(step);
  return step > std::max(kPause, std::min(kPause * usual, kLongestBlendSeconds * fps_));
}

void Pacer::pace(std::span<const double> pose, double time, const Add& add) {
  if (next_frame_ == 0) first_time_ = last_time_ = time;
  const double before = (last_time_ - first_time_) * fps_, now = (time - first_time_) * fps_;
  if (now > before && is_pause(now - before)) {
    // The poses on either side of a pause go to their nearest frames.
    if (std::llround(before) == next_frame_) add(next_frame_++, last_pose_);
    next_frame_ = std::max<std::int64_t>(next_frame_, std::llround(now));
    add(next_frame_++, pose);
  }
  while (static_cast<double>(next_frame_) <= now + kOnTime) {
    const double frame = static_cast<double>(next_frame_);
    if (now - frame <= kOnTime) {
      add(next_frame_++, pose);
      continue;
    }
    const double share = (frame - before) / (now - before);
    for (std::size_t value = 0; value < blend_.size(); ++value) {
      const double from = last_pose_[value], to = pose[value];
      blend_[value] =
          std::isnan(from + to) ? (share < 0.5 ? from : to) : from + share * (to - from);
    }
    add(next_frame_++, blend_);
  }
  std::ranges::copy(pose, last_pose_.begin());
  last_time_ = time;
}

}  // namespace poseseek
