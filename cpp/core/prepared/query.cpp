#include "core/prepared/motion.hpp"

namespace poseseek::prepared {
namespace {

Calibration calibration_from(const Description& description, const Variant& variant) {
  return {description.number("steepness"), description.number("level"),
          description.number("ordinary"), description.numbers<double>("shift"), variant.lacking()};
}

class QueryModel final : public Model {
 public:
  explicit QueryModel(const Description& description)
      : Model(description),
        criteria_{examples_from(description, header(), 0), {}, {}},
        max_distance_(description.number("max_distance", 0, INFINITY)),
        least_probability_(description.number("least_probability", 0, 1)) {
    for (Size at = 0; const Description& each : description.parts("variants")) {
      criteria_.calibrations.push_back(calibration_from(each, criteria_.examples.variants[at++]));
    }
    for (const Description& each : description.parts("counter_examples")) {
      criteria_.counter_examples.push_back(examples_from(each, header(), kCounterExample));
    }
    criteria_.check();
  }

  std::vector<Event> search(const Joints& joints, Size most, Execution& execution) const override {
    const std::vector<Recording> recordings{{joints, 0}};
    Ranking ranking({criteria_.examples.plan()}, recordings);
    const auto criteria_at = [this](Size) -> const Criteria& { return criteria_; };
    Judge judge(ranking, recordings, criteria_at, least_probability_);
    std::vector<Event> events;
    for (const auto& [window, variant, coverage, probability] :
         judge.take(most, max_distance_, execution)) {
      events.push_back(
          {variant->label(), window.start, window.stop, frame_count(joints), probability,
           window.distance, static_cast<double>(window.start) / header().fps,
           static_cast<double>(window.stop) / header().fps,
           variant->speed(window.stop - window.start), coverage, variant->is_mirrored()});
    }
    return events;
  }

 private:
  Criteria criteria_;
  double max_distance_, least_probability_;
};

}  // namespace

std::unique_ptr<Model> query_from(const Description& description) {
  return std::make_unique<QueryModel>(description);
}

}  // namespace poseseek::prepared
