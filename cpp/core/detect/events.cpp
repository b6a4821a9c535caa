#include "core/detect/events.hpp"

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace poseseek::detect {
namespace {

// An event at least this probable is reported without waiting for the later heads.
constexpr float kSure = 0.5f;
// Shares of a class's short length. A run that is shorter than the first is only a peak of the run
// around it. A run that has lasted the second has begun.
constexpr float kLeastOwnRun = 0.4f, kLeastBegun = 0.25f;
// An event is contested if its rivals have this share of its probability.
constexpr double kContested = 0.4;

// Where the line from the probability at step - 1 to that at `step` meets a level.
double crossing(Size step, float before, float after, float level) {
  return static_cast<double>(step) - 0.5 + (level - before) / (after - before);
}

}  // namespace

Timeline::Timeline(const Model& model)
    : mask_(std::bit_ceil<std::size_t>(kLongestSketch + kLongestGap + model.delays.back() + 4) - 1),
      input_width_(model.inputs->width()),
      classes_(model.class_count()),
      inputs_((mask_ + 1) * input_width_),
      probabilities_((mask_ + 1) * classes_) {}

EventFinder::EventFinder(const Model& model, const Timeline& timeline, double least_probability)
    : kernels_(kernels<Kernels>()),
      model_(model),
      timeline_(timeline),
      least_probability_(least_probability),
      readers_(model.classes.size()),
      begun_until_(model.classes.size(), -1),
      sketch_(kSketchParts * model.inputs->width()) {
  ongoing_.reserve(model.classes.size());
  found_.reserve(most_events_at_once(model));
}

void EventFinder::settle(Size step, std::vector<Event>& ended) {
  const float* const probabilities = timeline_.probabilities(step);
  found_.clear();
  for (Size label = 0; Reader& reader : readers_) {
    if (reader.next == step && !reader.runs[0].is_open && probabilities[label] < kLevels[0]) {
      reader.previous = probabilities[label];
      ++reader.next;
    } else if (reader.next == step) {
      read(reader, label);
    }
    ++label;
  }
  report(ended);
}

void EventFinder::look_ahead(Size stop, std::vector<Event>& ended, std::vector<Event>& begun) {
  ongoing_.clear();
  for (Size label = 0; label < model_.class_count(); ++label) {
    Reader reader = readers_[label];
    found_.clear();
    while (reader.next < stop) read(reader, label);
    const Run& top = reader.runs.back();
    if (top.is_open && stop - 1 - top.last >= model_.wait) {
      close(reader, label, kLevels.size() - 1);
    }
    // A short event may be the first part of a longer one, and a contested one may yet be lost.
    const auto is_sure = [](const Event& each) {
      return each.probability >= kSure && each.evidence.shortfall == 0 && !each.is_contested;
    };
    if (std::ranges::any_of(found_, is_sure)) {
      reader.early_length = found_.back().stop - found_.back().start;
      const Class& own = model_.classes[label];
      const bool may_go_on = reader.early_length < own.whole_length && own.longest_gap > 0;
      reader.continues_until = may_go_on ? top.last + own.longest_gap + 2 : -1;
      readers_[label] = reader;
      begun_until_[label] = -1;
      report(ended);
    }
    note_ongoing(top, label, begun);
  }
}

void EventFinder::note_ongoing(const Run& run, Size label, std::vector<Event>& begun) {
  if (!run.is_open) return;
  Event event = event_of(run, label);
  event.evidence.shortfall = 0;
  event.probability = model_.calibration.probability(event.evidence);
  if (run.start >= begun_until_[label]) {
    if (static_cast<float>(run.steps) < kLeastBegun * model_.classes[label].short_length ||
        run.is_behind_rival() || event.probability < std::max<double>(least_probability_, kSure)) {
      return;
    }
    begun.push_back(event);
  }
  begun_until_[label] = run.stop;
  ongoing_.push_back(event);
}

void EventFinder::finish(std::vector<Event>& ended) {
  ongoing_.clear();
  found_.clear();
  for (Size label = 0; label < model_.class_count(); ++label) {
    if (readers_[label].runs[0].is_open) close(readers_[label], label, 0);
  }
  report(ended);
}

void EventFinder::report(std::vector<Event>& ended) const {
  for (const Event& each : found_) {
    if (each.probability >= least_probability_) ended.push_back(each);
  }
}

void EventFinder::skip(Size steps) {
  for (Reader& reader : readers_) reader.next += steps;
}

void EventFinder::read(Reader& reader, Size label) {
  const Class& own = model_.classes[label];
  const Size step = reader.next++;
  const float* const all = timeline_.probabilities(step);
  const float now = all[label], before = std::exchange(reader.previous, now);
  float rival = 0;
  if (now >= kLevels[0]) {
    for (const Size other : own.rivals) rival = std::max(rival, all[other]);
  }
  for (std::size_t level = kLevels.size(); level-- > 0;) {
    Run& run = reader.runs[level];
    if (now >= kLevels[level]) {
      if (!run.is_open) {
        run = {.is_open = true, .start = step ? crossing(step, before, now, kLevels[level]) : 0};
      }
      run.stop = static_cast<double>(step + 1);
      run.total += now;
      run.last = step;
      run.steps += 1;
      run.steps_behind_rival += rival > now;
      run.rivals_total += rival;
    } else if (run.is_open) {
      if (run.last == step - 1) run.stop = crossing(step, before, now, kLevels[level]);
      const bool may_go_on = run.stop - run.start < own.whole_length;
      if (step - run.last > (may_go_on ? own.longest_gap : 0)) close(reader, label, level);
    }
  }
}

void EventFinder::close(Reader& reader, Size label, std::size_t level) {
  if (level + 1 < kLevels.size() && reader.runs[level + 1].is_open) {
    close(reader, label, level + 1);
  }
  Run& run = reader.runs[level];
  run.is_open = false;
  const bool is_own = run.stop - run.start >= kLeastOwnRun * model_.classes[label].short_length;
  if (level > 0 && (is_own || run.holds_higher)) reader.runs[level - 1].holds_higher = true;
  if (!is_own || run.holds_higher || run.is_behind_rival()) return;
  // A short remainder belongs to the event that was reported early.
  const bool continues = run.start < static_cast<double>(reader.continues_until);
  if (continues && run.stop - run.start < reader.early_length) return;
  Event event = event_of(run, label);
  event.evidence.distance = distance_to_examples(run, label);
  event.probability = model_.calibration.probability(event.evidence);
  found_.push_back(event);
}

Event EventFinder::event_of(const Run& run, Size label) const {
  const double mean = std::min(run.total / static_cast<double>(run.steps), 0.999);
  const double share = (run.stop - run.start) / model_.classes[label].short_length;
  const Evidence evidence{static_cast<float>(std::log(mean / (1 - mean))),
                          static_cast<float>(std::log(std::clamp(share, 1e-3, 1.0))), 0};
  return {label, run.start, run.stop, 0, evidence, run.rivals_total > kContested * run.total};
}

float EventFinder::distance_to_examples(const Run& run, Size label) {
  const Class& own = model_.classes[label];
  const Size start = std::min(static_cast<Size>(run.start + 0.5), run.last);
  const auto row = [&](Size step) { return timeline_.inputs(step); };
  draw_sketch(start, run.last + 1, model_.inputs->width(), row, sketch_.data());
  float least = own.sketches.size() ? std::numeric_limits<float>::max() : 0;
  for (Size at = 0; at < own.sketches.size(); at += own.weights.size()) {
    least = std::min(least, kernels_.difference(sketch_.data(), &own.sketches[at],
                                                own.weights.data(), sketch_.size()));
  }
  return std::sqrt(least);
}

}  // namespace poseseek::detect
