#include "core/prepared/motion.hpp"
#include "core/search/ranking.hpp"

namespace poseseek::prepared {
namespace {

Joints slice(const Joints& joints, Size start, Size stop) {
  return std::visit(
      [&](auto frames) -> Joints {
        frames.data += start * frames.frame_stride;
        frames.count = stop - start;
        return frames;
      },
      joints);
}

class QueryModel final : public Model {
 public:
  explicit QueryModel(const Description& description)
      : Model(description),
        plan_{
            descriptor_from(description.part("descriptor"), header().joints(), header().dimensions),
            {}},
        max_distance_(description.number("max_distance", 0, INFINITY)) {
    for (const Description& each : description.parts("variants")) {
      plan_.patterns.push_back(variants_.emplace_back(each, header(), *plan_.descriptor).pattern());
      examples_.push_back(each.integer("label", 0, std::ssize(header().labels) - 1));
    }
    expect(!variants_.empty(), "variants", "must not be empty");
  }

  std::vector<Event> search(const Joints& joints, Size most, Execution& execution) const override {
    Ranking ranking({plan_}, {{joints, 0}});
    std::vector<Event> matches;
    while (const Size wanted = most - std::ssize(matches)) {
      const std::vector<Window> windows = ranking.take(wanted, max_distance_, execution);
      for (const Window& each : windows) {
        Event match{examples_[each.pattern], each.start, each.stop,
                    frame_count(joints),     NAN,        each.distance};
        match.start_time = static_cast<double>(each.start) / header().fps;
        match.stop_time = static_cast<double>(each.stop) / header().fps;
        variants_[each.pattern].complete(match, slice(joints, each.start, each.stop));
        if (match.coverage > 0) matches.push_back(match);
      }
      if (std::ssize(windows) < wanted) break;
    }
    return matches;
  }

 private:
  Plan plan_;
  double max_distance_;
  std::vector<Variant> variants_;
  std::vector<Size> examples_;  // of each variant
};

}  // namespace

std::unique_ptr<Model> query_from(const Description& description) {
  return std::make_unique<QueryModel>(description);
}

}  // namespace poseseek::prepared
