#include "core/io/tracking.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

#include "core/io/assignment.hpp"

namespace poseseek {
namespace {

// In body sizes: how far the joints may be from where they were last seen, at once and after the
// longest absence.
constexpr float kReach = 0.8f;
constexpr float kLongestReach = 1.5f;
// What it costs to start a track. No link costs more, so a body within reach of a free track joins.
constexpr float kNewcomer = kReach;
// Bounds the pairs that a frame costs; the tracks that were seen longest ago give way.
constexpr Size kMostOpenTracks = 1024;
constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct Track {
  std::int64_t number, first_frame, last_frame;
  float size;
  // Each joint where it was last seen, carried along with the joints that were seen since.
  std::vector<float> pose;
};

class Linker {
 public:
  Linker(const Detections& detections, Size patience, std::int64_t* tracks)
      : in_(detections), width_(in_.joints * in_.dimensions), patience_(patience), tracks_(tracks) {
    for (Size detection = 0; detection < in_.count; ++detection)
      id_count_ = std::max(id_count_, id(detection) + 1);
    last_frame_of_id_.assign(id_count_, std::numeric_limits<std::int64_t>::min());
    final_number_.resize(id_count_);
    std::iota(final_number_.begin(), final_number_.end(), 0);
  }

  void link_frame(Size first, Size stop) {
    frame_ = in_.frames[first];
    // A lone body without an id stays on the lone track, however far or long it was away.
    if (stop - first == 1 && id(first) < 0 && open_.size() == 1 && open_[0].number >= id_count_)
      return extend(open_[0], first);
    std::erase_if(open_, [&](const Track& t) { return frame_ - t.last_frame > patience_; });
    waiting_.clear();
    for (Size detection = first; detection < stop; ++detection) {
      const auto own =
          id(detection) < 0 ? open_.end() : std::ranges::find(open_, id(detection), &Track::number);
      if (own == open_.end())
        waiting_.push_back(detection);
      else
        extend(*own, detection);
    }
    choose_tracks();
    for (Size row = 0; row < std::ssize(waiting_); ++row) join(waiting_[row], chosen_[row]);
    if (std::ssize(open_) > kMostOpenTracks) {
      std::stable_sort(open_.begin(), open_.end(),
                       [](const Track& a, const Track& b) { return a.last_frame > b.last_frame; });
      open_.resize(kMostOpenTracks);
    }
  }

  void finish() {
    for (Size detection = 0; detection < in_.count; ++detection)
      tracks_[detection] = final_number_[tracks_[detection]];
  }

 private:
  const float* pose(Size detection) const { return in_.points + detection * width_; }
  std::int64_t id(Size detection) const { return in_.ids ? in_.ids[detection] : -1; }

  // Trackers give an id only once they are sure, so a new id may take over a track that has none.
  bool may_join(const Track& track, Size detection) const {
    if (track.last_frame == frame_) return false;
    return id(detection) < 0 ||
           (track.number >= id_count_ && last_frame_of_id_[id(detection)] < track.first_frame);
  }

  float link_cost(const Track& track, const float* body, float size) const {
    const float absence = static_cast<float>(frame_ - track.last_frame - 1) / patience_;
    const float moved = distance(track.pose.data(), body);
    const float sizes = moved > 0 ? moved / std::max(size, track.size) : 0;
    const float share = sizes / (kReach + (kLongestReach - kReach) * absence);
    // The penalty for absence keeps a stale double from taking a person off a live track.
    const float penalty = absence > 0 ? 0.1f + 0.2f * absence : 0;
    return share < 1 ? penalty + share * (kNewcomer - penalty) : kNewcomer;
  }

  // The cheapest choice of a slot in `open_`, or -1, for each waiting body, after the bodies are
  // moved back by `pan`, if it is not empty. Returns the total cost.
  float assign(std::span<const float> pan, std::vector<Size>& slots) {
    const Size rows = std::ssize(waiting_), columns = std::max(rows, std::ssize(open_));
    costs_.assign(rows * columns, kNewcomer);
    for (Size row = 0; row < rows; ++row) {
      body_.assign(pose(waiting_[row]), pose(waiting_[row]) + width_);
      for (Size i = 0; i < width_ && !pan.empty(); ++i) body_[i] -= pan[i % in_.dimensions];
      const float size = extent(body_.data());
      for (Size slot = 0; slot < std::ssize(open_); ++slot)
        if (may_join(open_[slot], waiting_[row]))
          costs_[row * columns + slot] = link_cost(open_[slot], body_.data(), size);
    }
    float total = 0;
    slots.clear();
    for (const Size slot : assignment_.solve(costs_.data(), rows, columns)) {
      const float cost = costs_[std::ssize(slots) * columns + slot];
      slots.push_back(cost < kNewcomer ? slot : -1);
      total += cost;
    }
    return total;
  }

  // When a camera jerks, each of a row of people lands near a neighbour's place, and it seems that
  // one has left at one end and another has come at the other. So if as many are in view as before
  // and yet one seems new, their common shift is tried too. It costs as much as two people moving.
  void choose_tracks() {
    const float total = assign({}, chosen_);
    if (waiting_.size() < 3 || std::ranges::count(chosen_, -1) == 0) return;
    std::vector<const float*> before, now;
    float size = 0;
    for (const Track& track : open_)
      if (track.last_frame == frame_ - 1) before.push_back(track.pose.data()), size += track.size;
    if (before.size() != waiting_.size()) return;
    for (const Size detection : waiting_) now.push_back(pose(detection));
    std::vector<float> pan(in_.dimensions);
    for (Size axis = 0; axis < in_.dimensions; ++axis)
      pan[axis] = centre(now, axis) - centre(before, axis);
    const float length = std::sqrt(std::inner_product(pan.begin(), pan.end(), pan.begin(), 0.f));
    std::vector<Size> panned;
    if (assign(pan, panned) + 2 * length / (size / before.size()) < total) chosen_ = panned;
  }

  void join(Size detection, Size slot) {
    if (slot < 0) {
      slot = std::ssize(open_);
      open_.push_back({std::ssize(final_number_),
                       frame_,
                       frame_,
                       0,
                       {pose(detection), pose(detection) + width_}});
      final_number_.push_back(open_.back().number);
    }
    Track& track = open_[slot];
    if (id(detection) >= 0) {
      final_number_[track.number] = id(detection);
      track.number = id(detection);
    }
    extend(track, detection);
  }

  // The mean of the poses' own means, along one axis.
  float centre(const std::vector<const float*>& poses, Size axis) const {
    float total = 0;
    for (const float* points : poses) {
      float sum = 0;
      Size seen = 0;
      for (Size i = axis; i < width_; i += in_.dimensions)
        if (std::isfinite(points[i])) sum += points[i], ++seen;
      total += sum / std::max<Size>(seen, 1);
    }
    return total / poses.size();
  }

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

  void extend(Track& track, Size detection) {
    const float* seen = pose(detection);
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
    track.last_frame = frame_;
    if (track.number < id_count_) last_frame_of_id_[track.number] = frame_;
    tracks_[detection] = track.number;
  }

  const Detections& in_;
  const Size width_, patience_;
  std::int64_t* const tracks_;
  // Track numbers below it are ids. The final number differs for a track that an id took over.
  std::int64_t id_count_ = 0;
  std::vector<std::int64_t> last_frame_of_id_, final_number_;
  std::vector<Track> open_;
  // This frame, its bodies that no id has put on an open track, and the slots chosen for them.
  std::int64_t frame_ = 0;
  std::vector<Size> waiting_, chosen_;
  std::vector<float> costs_, body_;
  Assignment assignment_;
};

}  // namespace

void link_tracks(const Detections& detections, Size patience, std::int64_t* tracks,
                 Execution& execution) {
  Linker linker(detections, std::max<Size>(patience, 1), tracks);
  for (Size first = 0, stop = 0; first < detections.count; first = stop) {
    while (stop < detections.count && detections.frames[stop] == detections.frames[first]) ++stop;
    linker.link_frame(first, stop);
    execution.checkpoint();
  }
  linker.finish();
}

}  // namespace poseseek
