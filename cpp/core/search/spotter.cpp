#include "core/search/spotter.hpp"

#include <cmath>
#include <limits>

#include "core/coordinates.hpp"

namespace poseseek {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Between repetitions the distance rises and falls again; during a long hold it does not.
bool is_new_occurrence(float ratio, float peak) {
  return peak > std::min(1.0f, 1.6f * ratio + 0.2f);
}

template <class T, class Visit>
void for_values(const Frames<T>& frames, Size frame, Visit visit) {
  for (Size joint = 0; joint < frames.groups; ++joint) {
    const T* values = frames.data + frame * frames.frame_stride + joint * frames.group_stride;
    for (Size axis = 0; axis < frames.values; ++axis) {
      visit(static_cast<double>(values[axis * frames.value_stride]));
    }
  }
}

}  // namespace

Spotter::Spotter(std::shared_ptr<const Descriptor> descriptor, std::vector<Template> templates,
                 Size patience)
    : descriptor_(std::move(descriptor)),
      templates_(std::move(templates)),
      patience_(patience),
      values_per_frame_(descriptor_->layout().joints * descriptor_->layout().up.dimensions),
      describer_(descriptor_->describer()) {
  streams_.reserve(templates_.size());
  Size longest = 0;
  for (const Template& each : templates_) {
    if (each.label < 0 || !each.pattern ||
        each.pattern->query().raw_features() != descriptor_->features()) {
      throw std::invalid_argument("a template must have a label and its descriptor's features");
    }
    streams_.emplace_back(*each.pattern);
    longest = std::max(longest, each.pattern->longest());
    ratios_.resize(std::max<Size>(std::ssize(ratios_), each.label + 1));
  }
  history_ =
      2 * longest + patience_ + descriptor_->context() + descriptor_->layout().longest_bridge + 2;
  restart();
}

void Spotter::restart() {
  for (ElasticStream& stream : streams_) stream.restart();
  poses_.clear();
  ready_at_.clear();
  // A gap at the very start has nothing to be bridged from.
  missing_for_.assign(descriptor_->layout().joints, descriptor_->layout().longest_bridge + 1);
  kept_from_ = arrived_ = scanned_ = last_stop_ = 0;
  pending_.reset();
  peaks_.assign(ratios_.size(), kInfinity);
}

template <class T>
void Spotter::append(const Frames<T>& frames, Size first, Size count) {
  if (const Size old = scanned_ - history_ - kept_from_; old > history_ + kTileFrames) {
    poses_.erase(poses_.begin(), poses_.begin() + old * values_per_frame_);
    kept_from_ += old;
  }
  for (Size frame = first; frame < first + count; ++frame) {
    for_values(frames, frame, [&](double value) { poses_.push_back(value); });
    ++arrived_;
    // Frames in a gap that may yet be bridged have to wait for its end.
    Size waiting = 0;
    const double* pose = &poses_[poses_.size() - values_per_frame_];
    for (Size& run : missing_for_) {
      run = std::isnan(pose[0] + pose[1] + pose[frames.values - 1]) ? run + 1 : 0;
      if (run <= descriptor_->layout().longest_bridge) waiting = std::max(waiting, run);
      pose += frames.values;
    }
    const Size settled = arrived_ - waiting - descriptor_->context();
    ready_at_.resize(std::max(std::ssize(ready_at_), settled - scanned_), arrived_);
  }
}

std::vector<Event> Spotter::push(const Joints& joints, Execution& execution) {
  descriptor_->check(joints, descriptor_->features());
  std::vector<Event> events;
  std::visit(
      [&](const auto& frames) {
        for (Size frame = 0; frame < frames.count; ++frame) {
          for_values(frames, frame, [](double value) {
            if (std::abs(value) > kLargestCoordinate) {
              throw std::overflow_error("a coordinate is infinite or too large");
            }
          });
        }
        for (Size first = 0; first < frames.count; first += kTileFrames) {
          if (first > 0) execution.checkpoint();
          append(frames, first, std::min(kTileFrames, frames.count - first));
          scan_until(scanned_ + std::ssize(ready_at_), events);
        }
      },
      joints);
  return events;
}

std::vector<Event> Spotter::finish() {
  std::vector<Event> events;
  ready_at_.resize(arrived_ - scanned_, arrived_);
  scan_until(arrived_, events);
  if (pending_) report(arrived_, events);
  restart();
  return events;
}

void Spotter::scan_until(Size stop, std::vector<Event>& events) {
  const JointLayout& layout = descriptor_->layout();
  const Frames<double> kept{poses_.data(),
                            arrived_ - kept_from_,
                            layout.joints,
                            layout.up.dimensions,
                            values_per_frame_,
                            layout.up.dimensions,
                            1};
  while (scanned_ < stop) {
    const Size count = std::min(kTileFrames, stop - scanned_);
    const RawTile<float> raw = describer_->describe(kept, scanned_ - kept_from_, count);
    for (ElasticStream& stream : streams_) stream.load(raw);
    for (Size column = 0; column < count; ++column) {
      for (ElasticStream& stream : streams_) stream.advance(column);
      decide(scanned_ + column, column, events);
    }
    ready_at_.erase(ready_at_.begin(), ready_at_.begin() + count);
    scanned_ += count;
  }
}

void Spotter::decide(Size frame, Size column, std::vector<Event>& events) {
  std::optional<Candidate> best;
  std::ranges::fill(ratios_, kInfinity);
  for (Size source = 0; source < std::ssize(templates_); ++source) {
    const Template& each = templates_[source];
    const float distance = streams_[source].distance(), ratio = distance / each.threshold;
    ratios_[each.label] = std::min(ratios_[each.label], ratio);
    if (!(ratio <= 1)) continue;
    const Size start = frame - streams_[source].elapsed();
    // Gestures that follow at once may share their turning point, but not most of their frames.
    if (4 * (last_stop_ - start) > frame - start) continue;
    const bool overlaps = pending_ && start < pending_->stop;
    if (overlaps && ratio >= pending_->ratio) continue;
    const bool refines = overlaps && templates_[pending_->source].label == each.label;
    if (each.holds && !refines && !is_new_occurrence(ratio, peaks_[each.label])) continue;
    if (!best || ratio < best->ratio) best = {source, start, frame + 1, distance, ratio};
  }
  for (std::size_t label = 0; label < peaks_.size(); ++label) {
    peaks_[label] = std::max(peaks_[label], ratios_[label]);
  }
  if (best) {
    if (pending_ && best->start >= pending_->stop) report(ready_at_[column], events);
    if (pending_) peaks_[templates_[pending_->source].label] = kInfinity;
    pending_ = best;
    peaks_[templates_[best->source].label] = 0;
  }
  if (pending_ && frame + 1 - pending_->stop >= patience_ && !better_under_way(frame)) {
    report(ready_at_[column], events);
  }
}

// The start of a slow or long gesture can pass for a whole one. Then an unfinished path that began
// in the first half of the pending match is doing clearly better.
bool Spotter::better_under_way(Size frame) const {
  const Size since_middle = frame - (pending_->start + pending_->stop) / 2;
  for (std::size_t at = 0; at < streams_.size(); ++at) {
    const float ratio = streams_[at].best_unfinished(since_middle) / templates_[at].threshold;
    if (ratio < 0.6f * pending_->ratio) return true;
  }
  return false;
}

void Spotter::report(Size decided, std::vector<Event>& events) {
  const Size start = std::max(pending_->start, last_stop_);
  const std::span window(&poses_[(start - kept_from_) * values_per_frame_],
                         (pending_->stop - start) * values_per_frame_);
  events.push_back({pending_->source,
                    start,
                    pending_->stop,
                    pending_->distance,
                    decided,
                    {window.begin(), window.end()}});
  last_stop_ = pending_->stop;
  pending_.reset();
}

}  // namespace poseseek
