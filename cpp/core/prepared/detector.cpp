#include "core/prepared/detector.hpp"

#include "core/prepared/motion.hpp"

namespace poseseek::prepared {
namespace {

// Each list is a part that holds its "members".
std::vector<std::vector<Size>> lists_from(const Description& description, const char* name) {
  std::vector<std::vector<Size>> lists;
  for (const Description& each : description.parts(name)) lists.push_back(each.integers("members"));
  return lists;
}

detect::Weights layer_from(const Description& description) {
  return {description.numbers<float>("weights"), description.numbers<float>("biases"),
          description.integer("inputs"), description.integer("dilation")};
}

detect::Network network_from(const Description& description) {
  detect::Network network{layer_from(description.part("entry")), {}, {}};
  for (const auto& each : description.parts("layers")) network.layers.push_back(layer_from(each));
  for (const auto& each : description.parts("heads")) network.heads.push_back(layer_from(each));
  return network;
}

detect::Class class_from(const Description& description) {
  const std::vector<float> weights = description.numbers<float>("weights");
  return {description.single("short_length"),
          description.single("whole_length"),
          description.integer("longest_gap"),
          description.integers("rivals"),
          detect::padded_rows(description.numbers<float>("sketches"), std::ssize(weights)),
          detect::padded_rows(weights, std::ssize(weights))};
}

void append(const std::vector<detect::Detection>& found, std::vector<Event>& events) {
  for (const detect::Detection& each : found) {
    events.push_back({each.label, each.start, each.stop, each.reported, each.probability});
  }
}

class DetectorModel final : public Model {
 public:
  explicit DetectorModel(const Description& description)
      : Model(description),
        rules_(live_rules_from(description, header(),
                               description.integers("places", kNoPlace, header().joints() - 1))),
        learnt_(learnt_from(description.part("learnt"))),
        source_{descriptor_from(description.part("descriptor"), rules_.joints_read(),
                                header().dimensions),
                description.number("frames_per_step")},
        least_probability_(description.number("least_probability", 0, 1)) {
    expect(std::ssize(header().labels) == learnt_->class_count(), "labels",
           "must have one for each class");
    detect::check_source(*learnt_->inputs, source_);
  }

  std::unique_ptr<Stream> stream() const override { return std::make_unique<Live>(*this); }

  void frame_probabilities(const Joints& joints, float* target,
                           Execution& execution) const override {
    const Size frames = frame_count(joints), size = rules_.joints_read() * rules_.dimensions;
    std::vector<double> poses(rules_.places.empty() ? 0 : frames * size);
    for (Size at = 0; at * size < std::ssize(poses); ++at) {
      rules_.copy_pose(joints, at, &poses[at * size]);
    }
    const Joints placed =
        packed_frames(std::span<const double>(poses), rules_.joints_read(), rules_.dimensions);
    detect::probabilities(*learnt_, source_, rules_.places.empty() ? joints : placed, target,
                          execution);
  }

 private:
  class Live final : public Stream {
   public:
    explicit Live(const DetectorModel& model)
        : Stream(model.header(), model.rules_),
          stream_(model.learnt_, model.source_, model.least_probability_) {
      found_.ended.reserve(room());
      found_.begun.reserve(room());
    }

   private:
    void take(Size skipped, const Joints& frames, Execution& execution) override {
      if (skipped > 0) stream_.skip(skipped);
      collect([&] { stream_.push(frames, execution, found_); });
    }

    void finish() override {
      collect([&] { stream_.finish(found_); });
    }

    void list_ongoing(std::vector<Event>& events) override {
      found_.begun.clear();
      stream_.list_ongoing(found_.begun);
      append(found_.begun, events);
    }

    template <class Find>
    void collect(Find find) {
      found_.ended.clear();
      found_.begun.clear();
      find();
      append(found_.ended, ended_);
      append(found_.begun, begun_);
    }

    detect::Stream stream_;
    detect::Detections found_;
  };

  LiveRules rules_;
  std::shared_ptr<const detect::Model> learnt_;
  detect::Source source_;
  double least_probability_;
};

}  // namespace

std::shared_ptr<detect::Inputs> inputs_from(const Description& description) {
  // The inputs hold a number for each feature in each set, however few the sets name.
  constexpr Size kMostShares = Size{1} << 26;
  const auto sets = lists_from(description, "sets");
  return std::make_shared<detect::Inputs>(
      description.integer("features", 1, kMostShares / (std::ssize(sets) + 1)), sets,
      description.integer("moving"), description.numbers<float>("centres"),
      description.numbers<float>("scales"), lists_from(description, "exchangeable"));
}

std::shared_ptr<detect::Model> learnt_from(const Description& description) {
  auto model = std::make_shared<detect::Model>();
  model->inputs = inputs_from(description.part("inputs"));
  model->delays = description.integers("delays");
  for (const auto& each : description.parts("networks")) {
    model->networks.push_back(network_from(each));
  }
  for (const auto& each : description.parts("classes")) model->classes.push_back(class_from(each));
  const Description& calibration = description.part("calibration");
  model->calibration = {calibration.single("bias"), calibration.single("odds_weight"),
                        calibration.single("shortfall_weight"),
                        calibration.single("distance_weight"),
                        calibration.single("usual_distance")};
  model->wait = description.integer("wait");
  model->check();
  return model;
}

std::unique_ptr<Model> detector_from(const Description& description) {
  return std::make_unique<DetectorModel>(description);
}

}  // namespace poseseek::prepared
