#include "core/search/evidence.hpp"

#include "bindings/search.hpp"

namespace poseseek::bindings {
namespace {

const Topic topic("evidence", [](py::module_& module) {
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
          "distance_sums",
          [](Evidence& evidence, const py::handle& array, double near) {
            const Joints clip = joints_of(array);
            const DistanceSums found = run_released(1, [&](Execution& execution) {
              return evidence.distance_sums(clip, near, execution);
            });
            return py::make_tuple(found.sum, found.squares, found.windows, found.near);
          },
          "clip"_a, "near"_a)
      .def(
          "differences",
          [](Evidence& evidence, const py::handle& array, Size start, Size stop) {
            const Joints joints = joints_of(array);
            return run_released(1, [&](Execution& execution) {
              return evidence.differences(joints, start, stop, execution);
            });
          },
          "joints"_a, "start"_a, "stop"_a);
});

}  // namespace
}  // namespace poseseek::bindings
