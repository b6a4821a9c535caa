// Finds events in the classes' probabilities, a step at a time and in flat memory.
//
// An event is a run of steps in which a class stays above a level. There are several levels, so
// that faint events exist for a high sensitivity to report. A run counts only if it holds no run of
// a higher level.
#pragma once

#include <array>

#include "core/detect/model.hpp"

namespace poseseek::detect {

struct Event {
  Size label;
  double start, stop;  // in steps; the middle of step s is at s + 0.5
  float probability;
  Evidence evidence;
  bool is_contested;  // whether a rival was nearly as probable
};

// Room for the events of one step, so that a stream need not allocate. Each class can end one that
// has settled, and one for every second step that has not.
inline Size most_events_at_once(const Model& model) {
  return model.class_count() * (model.delays.back() / 2 + 3);
}

// The latest steps' inputs, and the newest estimate of their probabilities.
class Timeline {
 public:
  explicit Timeline(const Model& model);

  float* inputs(Size step) const { return &inputs_[(step & mask_) * input_width_]; }
  float* probabilities(Size step) const { return &probabilities_[(step & mask_) * classes_]; }
  void forget() { std::fill_n(probabilities_.data(), probabilities_.size(), 0.0f); }

 private:
  Size mask_, input_width_, classes_;
  Buffer<float> inputs_, probabilities_;
};

class EventFinder {
 public:
  // Events that are less probable than `least_probability` are not reported.
  EventFinder(const Model& model, const Timeline& timeline, double least_probability);

  // Reads a step whose probabilities will not change again.
  void settle(Size step, std::vector<Event>& ended);
  // Reads on from the settled steps through the estimates before `stop`. It reports the sure events
  // that have ended, and those that have now begun.
  void look_ahead(Size stop, std::vector<Event>& ended, std::vector<Event>& begun);
  void finish(std::vector<Event>& ended);
  // Leaps over steps in which nothing happens.
  void skip(Size steps);

  // As of the last look ahead.
  const std::vector<Event>& ongoing() const { return ongoing_; }

 private:
  static constexpr std::array<float, 3> kLevels{0.06f, 0.18f, 0.4f};

  struct Run {
    bool is_open = false, holds_higher = false;
    double start = 0, stop = 0, total = 0, rivals_total = 0;
    Size last = 0, steps = 0, steps_behind_rival = 0;

    bool is_behind_rival() const { return 2 * steps_behind_rival > steps; }
  };
  // One class's progress.
  struct Reader {
    std::array<Run, kLevels.size()> runs;
    float previous = 0;
    Size next = 0;
    // Of the last event that was reported early. It may turn out to have gone on.
    double early_length = 0;
    Size continues_until = -1;
  };

  // These two add to `found_`, and `report` hands on those of it that are probable enough.
  void read(Reader& reader, Size label);
  void close(Reader& reader, Size label, std::size_t level);
  void report(std::vector<Event>& ended) const;
  Event event_of(const Run& run, Size label) const;
  float distance_to_examples(const Run& run, Size label);
  void note_ongoing(const Run& run, Size label, std::vector<Event>& begun);

  const Kernels& kernels_;
  const Model& model_;
  const Timeline& timeline_;
  double least_probability_;
  std::vector<Reader> readers_;
  // For each class, how far the gesture that is said to have begun has got, or else -1. A run that
  // starts before that is the same gesture, even if it was in doubt in between.
  std::vector<double> begun_until_;
  std::vector<Event> ongoing_, found_;
  Buffer<float> sketch_;
};

}  // namespace poseseek::detect
