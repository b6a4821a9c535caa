#include "core/search/spotter.hpp"

#include <cmath>
#include <limits>

namespace poseseek {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// A doubt makes an event less probable than its distance says. These are in the unit of a margin.
// Where another label's match covers half of the event, each unit by which the event's margin leads
// by less than kClearLead adds kRivalDoubt.
constexpr float kRivalDoubt = 0.5f, kClearLead = 0.08f;
// A part of another movement tends to match at a fast pace. This is for each unit of ln(speed).
constexpr float kHasteDoubt = 0.08f;
// An event waits for an unfinished match whose margin so far is greater by this.
constexpr float kWorthWaiting = 0.04f;

// Between repetitions the distance rises and falls again; during a long hold it does not.
bool is_new_occurrence(float ratio, float peak) {
  return peak > std::min(1.0f, 1.6f * ratio + 0.2f);
}

// Rounding can leave a copy a little below 0.
float root_of(float distance) { return std::sqrt(std::max(distance, 0.0f)); }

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
      history_(2 * longest_match(templates_) + patience + 1),
      frames_(*descriptor_, history_) {
  streams_.reserve(templates_.size());
  for (const Template& each : templates_) {
    if (each.label < kCounterExample || !each.pattern ||
        each.pattern->query().raw_features() != descriptor_->features()) {
      throw std::invalid_argument("a template must have a label and its descriptor's features");
    }
    streams_.emplace_back(*each.pattern);
    ratios_.resize(std::max<Size>(std::ssize(ratios_), each.label + 1));
  }
  windows_.resize(history_ * (ratios_.size() + 1));
  restart();
}

void Spotter::restart() {
  for (ElasticStream& stream : streams_) stream.restart();
  frames_.restart();
  last_stop_ = 0;
  pending_.reset();
  peaks_.assign(ratios_.size(), kInfinity);
}

void Spotter::push(const Joints& joints, Execution& execution, const Report& report) {
  frames_.push(joints, execution, [&](const RawTile<float>& raw) { scan(raw, report); });
}

void Spotter::finish(const Report& report) {
  frames_.finish([&](const RawTile<float>& raw) { scan(raw, report); });
  if (pending_) settle(frames_.arrived() - 1, frames_.arrived(), report);
  restart();
}

void Spotter::scan(const RawTile<float>& raw, const Report& report) {
  for (ElasticStream& stream : streams_) stream.load(raw);
  for (Size column = 0; column < raw.count; ++column) {
    for (ElasticStream& stream : streams_) stream.advance(column);
    decide(frames_.scanned() + column, column, report);
  }
}

std::span<Spotter::Window> Spotter::windows_ending_at(Size frame) {
  const std::size_t count = ratios_.size() + 1;
  return {&windows_[frame % history_ * count], count};
}

void Spotter::decide(Size frame, Size column, const Report& report) {
  std::optional<Candidate> best;
  std::ranges::fill(ratios_, kInfinity);
  const std::span<Window> windows = windows_ending_at(frame);
  std::ranges::fill(windows, Window{frame, -kInfinity});
  for (Size source = 0; source < std::ssize(templates_); ++source) {
    const Template& each = templates_[source];
    const float distance = streams_[source].distance();
    if (!(distance < kInfinity)) continue;
    const bool is_counter = each.label == kCounterExample;
    const float margin = (is_counter ? 0 : each.level) - root_of(distance);
    const Size start = frame - streams_[source].elapsed();
    if (Window& own = windows[each.label + 1]; margin > own.margin) own = {start, margin};
    if (is_counter) continue;
    const float ratio = distance / each.threshold;
    ratios_[each.label] = std::min(ratios_[each.label], ratio);
    if (!(ratio <= 1)) continue;
    // Gestures that follow at once may share their turning point, but not most of their frames.
    if (4 * (last_stop_ - start) > frame - start) continue;
    const bool overlaps = pending_ && start < pending_->stop;
    if (overlaps && margin <= pending_->margin) continue;
    const bool refines = overlaps && templates_[pending_->source].label == each.label;
    if (each.holds && !refines && !is_new_occurrence(ratio, peaks_[each.label])) continue;
    if (!best || margin > best->margin) best = {source, start, frame + 1, distance, margin};
  }
  for (std::size_t label = 0; label < peaks_.size(); ++label) {
    peaks_[label] = std::max(peaks_[label], ratios_[label]);
  }
  if (best) {
    if (pending_ && best->start >= pending_->stop) settle(frame, frames_.ready_at(column), report);
    if (pending_) peaks_[templates_[pending_->source].label] = kInfinity;
    pending_ = best;
    peaks_[templates_[best->source].label] = 0;
  }
  if (pending_ && frame + 1 - pending_->stop >= patience_ && !better_under_way(frame)) {
    settle(frame, frames_.ready_at(column), report);
  }
}

// The start of a slow or long gesture can pass for a whole one. Then an unfinished path that began
// in the first half of the pending match is doing clearly better.
bool Spotter::better_under_way(Size frame) const {
  const Size since_middle = frame - (pending_->start + pending_->stop) / 2;
  for (std::size_t at = 0; at < streams_.size(); ++at) {
    const float margin = templates_[at].level - root_of(streams_[at].best_unfinished(since_middle));
    if (margin > pending_->margin + kWorthWaiting) return true;
  }
  return false;
}

// Of the pending match, from the windows up to `frame`. It is below 0 if one overrules the match.
float Spotter::probability(Size frame) {
  const auto [source, start, stop, distance, margin] = *pending_;
  const Template& own = templates_[source];
  float rival = -kInfinity;
  for (Size end = std::max(start, frame + 1 - history_); end <= frame; ++end) {
    for (Size label = kCounterExample; const Window& window : windows_ending_at(end)) {
      const Size shared = std::min(stop, end + 1) - std::max(start, window.start);
      if (2 * shared >= stop - start) {
        if (label == kCounterExample && -window.margin < root_of(distance)) return -1;
        if (label != kCounterExample && label != own.label) rival = std::max(rival, window.margin);
      }
      ++label;
    }
  }
  const float haste = std::log(std::max(own.usual_frames / static_cast<float>(stop - start), 1.0f));
  const float doubt =
      kRivalDoubt * std::max(kClearLead - (margin - rival), 0.0f) + kHasteDoubt * haste;
  return 1 / (1 + std::exp(kSpotterSteepness * (doubt - margin)));
}

// Reports the pending match if it is probable enough. One that is not stands in no other's way.
void Spotter::settle(Size frame, Size decided, const Report& report) {
  const Template& own = templates_[pending_->source];
  if (const float found = probability(frame); found >= own.least_probability) {
    const Size start = std::max(pending_->start, last_stop_);
    report({pending_->source, start, pending_->stop, pending_->distance, found, decided,
            frames_.poses(start, pending_->stop)});
    last_stop_ = pending_->stop;
  } else {
    peaks_[own.label] = kInfinity;
  }
  pending_.reset();
}

}  // namespace poseseek
