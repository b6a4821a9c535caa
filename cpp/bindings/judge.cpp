// What a judge works from. The Judge itself is in search.cpp, beside the ranking that it reads.
#include "core/search/judge.hpp"

#include "bindings/search.hpp"

namespace poseseek::bindings {
namespace {

using Pair = std::pair<double, double>;
using SurveyFields = std::array<double, 4>;
using ExamplesParts = std::pair<DescriptorPointer, std::vector<Variant>>;

std::vector<Joints> clips_of(const py::list& arrays) {
  std::vector<Joints> clips;
  for (const py::handle& each : arrays) clips.push_back(joints_of(each));
  return clips;
}

void bind_evidence(py::module_& module) {
  module.def(
      "variation",
      [](const Pattern<float>& pattern) {
        const Variation found = variation_of(pattern.query());
        return py::make_tuple(found.pose, found.rates, found.spread, found.path, found.features);
      },
      "pattern"_a);
  py::class_<Evidence>(module, "Evidence")
      .def(py::init<DescriptorPointer, PatternPointer>(), "descriptor"_a, "pattern"_a)
      .def(
          "differences",
          [](Evidence& evidence, const py::handle& array, Size start, Size stop) {
            const Joints joints = joints_of(array);
            return run_released(1, [&](Execution& execution) {
              return evidence.differences(joints, start, stop, execution);
            });
          },
          "joints"_a, "start"_a, "stop"_a);
}

void bind_calibration(py::module_& module) {
  module.attr("MOST_RAISE") = kMostRaise;
  module.attr("MOST_DROP") = kMostDrop;
  module.attr("BELOW_ORDINARY") = kBelowOrdinary;
  module.def("excerpts", excerpts, "frames"_a, "example_frames"_a);
  py::class_<Calibration>(module, "Calibration")
      .def(py::init([](double steepness, double level, double ordinary, std::vector<double> shift,
                       Pair lacking) {
             return Calibration(steepness, level, ordinary, std::move(shift),
                                {lacking.first, lacking.second});
           }),
           "steepness"_a, "level"_a, "ordinary"_a, "shift"_a, "lacking"_a)
      .def(
          "survey",
          [](const Calibration& calibration, Evidence& evidence, const py::list& arrays,
             double frames) {
            const std::vector<Joints> clips = clips_of(arrays);
            const Survey found = run_released(1, [&](Execution& execution) {
              return calibration.survey(evidence, clips, frames, execution);
            });
            return SurveyFields{found.excess, found.deviation, found.crowding, found.brevity};
          },
          "evidence"_a, "clips"_a, "example_frames"_a)
      .def(
          "typical_level",
          [](const Calibration& calibration, const SurveyFields& survey) {
            return calibration.typical_level({survey[0], survey[1], survey[2], survey[3]});
          },
          "survey"_a)
      .def("distance", &Calibration::distance, "root"_a)
      .def("limit", &Calibration::limit, "level"_a, "probability"_a);
  module.def(
      "furthest_probable",
      [](const std::vector<Calibration>& calibrations, double probability) {
        return furthest_probable(calibrations, probability);
      },
      "calibrations"_a, "probability"_a);
}

const Topic topic("judge", [](py::module_& module) {
  bind_evidence(module);
  bind_calibration(module);
  py::class_<Variant>(module, "Variant")
      .def(py::init([](PatternPointer pattern, const py::handle& poses,
                       const Contiguous<Size>& compared_joints, Pair lacking, double seconds,
                       double fps, Size label, bool mirrored) {
             return Variant(std::move(pattern), joints_of(poses), vector_of(compared_joints),
                            {lacking.first, lacking.second}, seconds, fps, label, mirrored);
           }),
           "pattern"_a, "poses"_a, "compared_joints"_a, "lacking"_a, "seconds"_a, "fps"_a,
           "label"_a, "mirrored"_a)
      .def(
          "coverage",
          [](const Variant& variant, const py::handle& window) {
            return variant.coverage(joints_of(window));
          },
          "window"_a);
  py::class_<Criteria>(module, "Criteria")
      .def(py::init([](ExamplesParts examples, std::vector<Calibration> calibrations,
                       std::vector<ExamplesParts> counter_examples) {
             Criteria made{
                 {examples.first, std::move(examples.second)}, std::move(calibrations), {}};
             for (auto& [descriptor, variants] : counter_examples) {
               made.counter_examples.push_back({descriptor, std::move(variants)});
             }
             made.check();
             return made;
           }),
           "examples"_a, "calibrations"_a, "counter_examples"_a);
});

}  // namespace
}  // namespace poseseek::bindings
