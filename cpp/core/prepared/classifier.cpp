#include "core/prepared/classifier.hpp"

#include "core/classify/order.hpp"
#include "core/prepared/model.hpp"

namespace poseseek::prepared {
namespace {

std::vector<classify::Index> indices(const Description& description, const char* name) {
  const std::vector<Size> found = description.integers(name);
  return {found.begin(), found.end()};
}

class ClassifierModel final : public Model {
 public:
  explicit ClassifierModel(const Description& description)
      : Model(description),
        fitted_(fitted_from(description.part("fitted"), header().joints())),
        numbers_(description.part("orders").integers("numbers", 0, header().joints() - 1)),
        places_(description.part("orders").integers("places", 0, header().joints() - 1)) {
    expect(numbers_.size() == places_.size() && std::ssize(places_) % header().joints() == 0,
           "orders", "must have a number and a place for each joint");
    expect(std::ssize(header().labels) == fitted_.classes(), "labels",
           "must have one for each class");
  }

  void classify(const Joints& joints, double fps, float* target,
                Execution& execution) const override {
    expect(fps > 0 && std::isfinite(fps), "fps", "must be a finite number above 0");
    classify::Clip clip{joints, static_cast<int>(header().up.axis), header().up.sign, fps};
    std::vector<double> reordered;
    if (!numbers_.empty()) clip.joints = liveliest_first(clip, reordered);
    fitted_.logits({{&clip, 1}, 0}, target, execution);
    const std::span<float> row(target, fitted_.classes());
    const float greatest = std::ranges::max(row);
    float total = 0;
    for (float& each : row) total += each = std::exp(each - greatest);
    for (float& each : row) each /= total;
  }

 private:
  Frames<double> liveliest_first(const classify::Clip& clip, std::vector<double>& copy) const {
    const Size joints = header().joints(), order = classify::liveliest_order(clip, numbers_);
    return std::visit(
        [&](const auto& frames) {
          for (Size frame = 0; frame < frames.count; ++frame) {
            for (const Size place : std::span(places_).subspan(order * joints, joints)) {
              const auto* point =
                  frames.data + frame * frames.frame_stride + place * frames.group_stride;
              for (Size axis = 0; axis < frames.values; ++axis)
                copy.push_back(point[axis * frames.value_stride]);
            }
          }
          return Frames<double>{copy.data(),
                                frames.count,
                                joints,
                                frames.values,
                                joints * frames.values,
                                frames.values,
                                1};
        },
        clip.joints);
  }

  classify::Classifier fitted_;
  // Both are (orders, joints), and empty for one individual. The numbers are as in order.hpp. The
  // places are those in a clip of the joints that the classifier reads.
  std::vector<Size> numbers_, places_;
};

}  // namespace

classify::Figure figure_from(const Description& description, Size source_joints) {
  classify::Figure figure{source_joints,
                          indices(description, "joints"),
                          indices(description, "mirrors"),
                          indices(description, "nearest"),
                          indices(description, "bones"),
                          indices(description, "pairs"),
                          description.numbers<float>("bone_lengths"),
                          description.numbers<float>("trunk"),
                          indices(description, "sides"),
                          description.numbers<float>("side_weights"),
                          description.numbers<float>("rest"),
                          description.single("size"),
                          description.flag("flat"),
                          description.flag("turns")};
  figure.check();
  return figure;
}

classify::Bank bank_from(const Description& description, const classify::Figure& figure) {
  classify::Bank bank{description.numbers<float>("centres"), description.numbers<float>("gains"),
                      indices(description, "starts"),        indices(description, "offsets"),
                      description.numbers<float>("filters"), description.numbers<float>("floors"),
                      description.integer("gaussians"),      description.integer("order"),
                      description.single("ridge"),           description.flag("mirrored")};
  bank.check(figure.groups().end);
  return bank;
}

classify::Classifier fitted_from(const Description& description, Size joints) {
  classify::Calibration calibration{description.numbers<float>("landmarks"),
                                    description.numbers<float>("corrections"),
                                    description.integers("scarce", 0, 1),
                                    description.single("gamma"), description.single("sharpness")};
  classify::Classifier fitted{
      joints, {}, description.numbers<float>("shares"), std::move(calibration)};
  for (const Description& each : description.parts("parts")) {
    std::vector<Size> places = each.integers("places", 0, joints - 1);
    const classify::Figure figure = figure_from(each, places.empty() ? joints : std::ssize(places));
    fitted.parts.push_back({std::move(places), figure, bank_from(each, figure),
                            each.numbers<float>("weights"), each.numbers<float>("intercepts")});
  }
  fitted.check();
  return fitted;
}

std::unique_ptr<Model> classifier_from(const Description& description) {
  return std::make_unique<ClassifierModel>(description);
}

}  // namespace poseseek::prepared
