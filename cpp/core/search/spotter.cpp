#include "core/search/spotter.hpp"

#include <cmath>
#include <limits>

namespace poseseek {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Between repetitions the distance rises and falls again; during a long hold it does not.
bool is_new_occurrence(float ratio, float peak) {
  return peak > std::min(1.0f, 1.6f * ratio + 0.2f);
}

Size longest_match(const std::vector<Template>& templates) {
  Size longest = 0;
  for (const Template& each : templates) {
    if (each.pattern) longest = std::max(longest, each.pattern->longest());
  }
  return longest;
}

}  // namespace

Spotter::Spotter(std::shared_ptr<const Descriptor> descriptor, std::vector<Template> templates,
                 Size patience)
    : descriptor_(std::move(descriptor)),
      templates_(std::move(templates)),
      patience_(patience),
      frames_(*descriptor_, 2 * longest_match(templates_) + patience) {
  streams_.reserve(templates_.size());
  for (const Template& each : templates_) {
    if (each.label < 0 || !each.pattern ||
        each.pattern->query().raw_features() != descriptor_->features()) {
      throw std::invalid_argument("a template must have a label and its descriptor's features");
    }
    streams_.emplace_back(*each.pattern);
    ratios_.resize(std::max<Size>(std::ssize(ratios_), each.label + 1));
  }
  restart();
}

void Spotter::restart() {
  for (ElasticStream& stream : streams_) stream.restart();
  frames_.restart();
  last_stop_ = 0;
  pending_.reset();
  peaks_.assign(ratios_.size(), kInfinity);
}

std::vector<Event> Spotter::push(const Joints& joints, Execution& execution) {
  std::vector<Event> events;
  frames_.push(joints, execution, [&](const RawTile<float>& raw) { scan(raw, events); });
  return events;
}

std::vector<Event> Spotter::finish() {
  std::vector<Event> events;
  frames_.finish([&](const RawTile<float>& raw) { scan(raw, events); });
  if (pending_) report(frames_.arrived(), events);
  restart();
  return events;
}

void Spotter::scan(const RawTile<float>& raw, std::vector<Event>& events) {
  for (ElasticStream& stream : streams_) stream.load(raw);
  for (Size column = 0; column < raw.count; ++column) {
    for (ElasticStream& stream : streams_) stream.advance(column);
    decide(frames_.scanned() + column, column, events);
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
    if (pending_ && best->start >= pending_->stop) report(frames_.ready_at(column), events);
    if (pending_) peaks_[templates_[pending_->source].label] = kInfinity;
    pending_ = best;
    peaks_[templates_[best->source].label] = 0;
  }
  if (pending_ && frame + 1 - pending_->stop >= patience_ && !better_under_way(frame)) {
    report(frames_.ready_at(column), events);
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
  const std::span window = frames_.poses(start, pending_->stop);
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
