#include "core/search/spotter.hpp"

#include "core/prepared/motion.hpp"

namespace poseseek::prepared {
namespace {

// A minute at the highest frame rate.
constexpr Size kLongestPatience = 6000000;

class SpotterModel final : public Model {
 public:
  explicit SpotterModel(const Description& description)
      : Model(description),
        rules_(live_rules_from(description, header(), {})),
        examples_(examples_from(description, header(), kCounterExample)),
        patience_(description.integer("patience", 0, kLongestPatience)) {
    for (const Description& each : description.parts("variants")) {
      const Variant& variant = examples_.variants[templates_.size()];
      const double threshold = each.number("threshold", 0, INFINITY);
      templates_.push_back({std::static_pointer_cast<const MotionPattern>(variant.pattern()),
                            variant.label(), static_cast<float>(threshold), each.single("level"),
                            each.single("least_probability"),
                            static_cast<float>(variant.usual_frames()), each.flag("holds")});
    }
  }

  std::unique_ptr<Stream> stream() const override { return std::make_unique<Live>(*this); }

 private:
  class Live final : public Stream {
   public:
    explicit Live(const SpotterModel& model)
        : Stream(model.header(), model.rules_),
          model_(model),
          spotter_(model.examples_.descriptor, model.templates_, model.patience_) {}

   private:
    void take(Size skipped, const Joints& frames, Execution& execution) override {
      skipped_ += skipped;
      spotter_.push(frames, execution, report_);
    }

    void finish() override {
      spotter_.finish(report_);
      skipped_ = 0;
    }

    void add(const poseseek::Event& found) {
      const Variant& variant = model_.examples_.variants[found.source];
      Event event{variant.label(),          found.start + skipped_, found.stop + skipped_,
                  found.decided + skipped_, found.probability,      found.distance};
      const Header& header = model_.header();
      event.speed = variant.speed(found.stop - found.start);
      event.coverage =
          variant.coverage(packed_frames(found.poses, header.joints(), header.dimensions));
      event.is_mirrored = variant.is_mirrored();
      ended_.push_back(event);
    }

    const SpotterModel& model_;
    Spotter spotter_;
    const Spotter::Report report_ = [this](const poseseek::Event& found) { add(found); };
    // The Spotter never sees the frames that are skipped in pauses, so its numbers lack them.
    Size skipped_ = 0;
  };

  LiveRules rules_;
  Examples examples_;
  Size patience_;
  std::vector<Template> templates_;  // one for each variant
};

}  // namespace

std::unique_ptr<Model> spotter_from(const Description& description) {
  return std::make_unique<SpotterModel>(description);
}

}  // namespace poseseek::prepared
