#include "core/detect/model.hpp"

#include <cmath>

namespace poseseek::detect {

float Calibration::probability(const Evidence& evidence) const {
  const float strangeness = std::log(std::max(evidence.distance / usual_distance, 1.0f));
  const float log_odds = bias + odds_weight * evidence.log_odds +
                         shortfall_weight * evidence.shortfall - distance_weight * strangeness;
  return 1 / (1 + std::exp(-log_odds));
}

void Model::check() const {
  constexpr Size kLongestDelay = 1024;
  require(inputs && !networks.empty() && !classes.empty(), "a model needs networks and classes");
  require(!delays.empty() && delays.front() >= 0 && delays.back() <= kLongestDelay &&
              std::ranges::is_sorted(delays),
          "a model's delays must rise from 0 to at most 1,024");
  require(wait > 0 && calibration.usual_distance > 0, "a wait and a distance must be above 0");
  for (const Network& network : networks) {
    network.check(inputs->width(), std::ssize(delays), class_count());
  }
  const Size sketch_stride = padded<float>(kSketchParts * inputs->width());
  for (const Class& each : classes) {
    require(each.short_length > 0 && each.longest_gap >= 0 && each.longest_gap <= kLongestGap,
            "a class's length or gap is out of range");
    require(each.weights.size() == sketch_stride && each.sketches.size() % sketch_stride == 0,
            "a class's sketches must have the model's inputs");
    for (const Size rival : each.rivals) {
      require(rival >= 0 && rival < class_count(), "a class has a rival that does not exist");
    }
  }
}

}  // namespace poseseek::detect
