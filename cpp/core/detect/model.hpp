// All that a detector has learnt, apart from its descriptor. Times are in steps.
#pragma once

#include "core/detect/network.hpp"

namespace poseseek::detect {

// A sketch of a stretch has the mean of each input over each of this many equal parts.
inline constexpr Size kSketchParts = 6;
// A longer stretch is sketched by its last steps.
inline constexpr Size kLongestSketch = 100;
inline constexpr Size kLongestGap = 30;

// `row(step)` gives the inputs of a step. `sketch` gets kSketchParts * width values.
template <class Row>
void draw_sketch(Size start, Size stop, Size width, Row row, float* sketch) {
  start = std::max(start, stop - kLongestSketch);
  for (Size part = 0; part < kSketchParts; ++part, sketch += width) {
    const Size first = start + part * (stop - start) / kSketchParts;
    const Size last = start + ceil_div((part + 1) * (stop - start), kSketchParts);
    const float share = 1.0f / static_cast<float>(last - first);
    std::fill_n(sketch, width, 0.0f);
    for (Size step = first; step < last; ++step) {
      const float* const inputs = row(step);
      for (Size at = 0; at < width; ++at) sketch[at] += share * inputs[at];
    }
  }
}

struct Class {
  float short_length;  // few of its bouts are shorter
  // Until an event has the whole length, a dip of at most the longest gap does not end it. After
  // that, what follows a dip is more likely a repetition.
  float whole_length;
  Size longest_gap;
  std::vector<Size> rivals;  // the classes that were never marked at the same time
  // Sketches of its examples, and a weight for each of their values. All are padded rows.
  Buffer<float> sketches, weights;
};

// What speaks for an event.
struct Evidence {
  float log_odds;   // of its steps' mean probability
  float shortfall;  // log(length / short_length), or 0 if it is longer
  float distance;   // between its sketch and the nearest example's
};

// An event's log-odds are bias + odds_weight * log_odds + shortfall_weight * shortfall, less
// distance_weight * log(distance / usual_distance) where that is positive.
struct Calibration {
  float bias, odds_weight, shortfall_weight, distance_weight, usual_distance;

  float probability(const Evidence& evidence) const;
};

struct Model {
  std::shared_ptr<const Inputs> inputs;
  std::vector<Size> delays;  // rising
  std::vector<Network> networks;
  std::vector<Class> classes;
  Calibration calibration;
  // Live, a sure event is reported once it has been over for this many steps.
  Size wait;

  // Throws std::invalid_argument unless the parts fit one another.
  void check() const;
  Size class_count() const { return std::ssize(classes); }
};

}  // namespace poseseek::detect
