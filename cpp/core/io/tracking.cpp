#include "core/io/tracking.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <tuple>
#include <vector>

namespace poseseek {
namespace {

// In body sizes: how far the joints may be from where they were last seen, at once and after the
// longest absence.
constexpr float kReach = 0.8f;
constexpr float kLongestReach = 1.5f;
// Bounds the pairs that a frame costs; the tracks that were seen longest ago give way.
constexpr Size kMostOpenTracks = 1024;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct Track {
  std::int64_t number, last_frame;
  float size;
  // Each joint where it was last seen, carried along with the joints that were seen since.
  std::vector<float> pose;
};

class Linker {
 public:
  Linker(const Detections& detections, Size patience)
      : in_(detections), width_(in_.joints * in_.dimensions), patience_(patience) {}

  void link_frame(Size first, Size stop, std::int64_t* tracks) {
    const std::int64_t frame = in_.frames[first];
    const bool alone = stop - first == 1 && open_.size() == 1;
    if (!alone)
      std::erase_if(open_, [&](const Track& t) { return frame - t.last_frame > patience_; });
    pairs_.clear();
    for (Size found = first; found < stop; ++found) {
      tracks[found] = -1;
      const float size = extent(pose(found));
      for (Size slot = 0; slot < std::ssize(open_); ++slot) {
        const Track& track = open_[slot];
        const float absence = static_cast<float>(frame - track.last_frame - 1) / patience_;
        const float moved = distance(track.pose.data(), pose(found));
        const float cost = moved > 0 ? moved / std::max(size, track.size) : 0;
        // The penalty for absence keeps a stale double from taking a person off a live track.
        if (alone || cost <= kReach + (kLongestReach - kReach) * absence)
          pairs_.emplace_back(cost + (absence > 0 ? 0.1f + 0.2f * absence : 0), slot, found);
      }
    }
    std::sort(pairs_.begin(), pairs_.end());
    for (const auto& [cost, slot, found] : pairs_)
      if (tracks[found] < 0 && open_[slot].last_frame != frame)
        tracks[found] = extend(open_[slot], found);
    for (Size found = first; found < stop; ++found) {
      if (tracks[found] >= 0) continue;
      open_.push_back({started_++, frame, 0, {pose(found), pose(found) + width_}});
      tracks[found] = extend(open_.back(), found);
    }
    if (std::ssize(open_) > kMostOpenTracks) {
      std::stable_sort(open_.begin(), open_.end(),
                       [](const Track& a, const Track& b) { return a.last_frame > b.last_frame; });
      open_.resize(kMostOpenTracks);
    }
  }

 private:
  const float* pose(Size found) const { return in_.points + found * width_; }

  // The longest side of the box around a pose.
  float extent(const float* points) const {
    float longest = 0;
    for (Size axis = 0; axis < in_.dimensions; ++axis) {
      float low = kInfinity, high = -kInfinity;
      for (Size i = axis; i < width_; i += in_.dimensions) {
        low = points[i] < low ? points[i] : low;
        high = points[i] > high ? points[i] : high;
      }
      longest = std::max(longest, high - low);
    }
    return longest;
  }

  // The mean distance between the joints that both poses have.
  float distance(const float* a, const float* b) const {
    float sum = 0;
    Size shared = 0;
    for (Size joint = 0; joint < width_; joint += in_.dimensions) {
      float squares = 0;
      for (Size i = joint; i < joint + in_.dimensions; ++i)
        squares += (a[i] - b[i]) * (a[i] - b[i]);
      if (!std::isfinite(squares)) continue;
      sum += std::sqrt(squares);
      ++shared;
    }
    return shared ? sum / shared : std::numeric_limits<float>::max();
  }

  std::int64_t extend(Track& track, Size found) const {
    const float* seen = pose(found);
    for (Size axis = 0; axis < in_.dimensions; ++axis) {
      float shift = 0;
      Size shared = 0;
      for (Size i = axis; i < width_; i += in_.dimensions) {
        const float step = seen[i] - track.pose[i];
        if (std::isfinite(step)) shift += step, ++shared;
      }
      shift /= std::max<Size>(shared, 1);
      for (Size i = axis; i < width_; i += in_.dimensions)
        track.pose[i] = std::isnan(seen[i]) ? track.pose[i] + shift : seen[i];
    }
    track.size = std::min(extent(track.pose.data()), std::numeric_limits<float>::max());
    track.last_frame = in_.frames[found];
    return track.number;
  }

  const Detections& in_;
  const Size width_, patience_;
  std::int64_t started_ = 0;
  std::vector<Track> open_;
  std::vector<std::tuple<float, Size, Size>> pairs_;
};

}  // namespace

void link_tracks(const Detections& detections, Size patience, std::int64_t* tracks,
                 Execution& execution) {
  Linker linker(detections, std::max<Size>(patience, 1));
  for (Size first = 0, stop = 0; first < detections.count; first = stop) {
    while (stop < detections.count && detections.frames[stop] == detections.frames[first]) ++stop;
    linker.link_frame(first, stop, tracks);
    execution.checkpoint();
  }
}

}  // namespace poseseek
