#include "core/io/survey.hpp"

#include <algorithm>

#include "bindings/points.hpp"
#include "core/io/lost.hpp"

namespace poseseek::bindings {
namespace {

double bound_misfit(py::array joints, const std::vector<std::tuple<Size, Size, double>>& fields) {
  std::vector<RestBone> bones;
  for (const auto& [start, end, length] : fields) bones.push_back({start, end, length});
  return misfit(strided(joints), bones);
}

py::object bound_lost_points(py::array joints) {
  const StridedPoints points = strided(joints);
  const auto lost = run_released(1, [&](Execution&) { return lost_points(points); });
  if (lost.empty()) return py::none();
  Array<bool> flags({points.frames, points.points});
  std::ranges::copy(lost, flags.mutable_data());
  return flags;
}

const Topic topic("survey", [](py::module_& module) {
  module.def(
      "depth_is_void", [](py::array joints) { return depth_is_void(strided(joints)); }, "joints"_a);
  module.def(
      "is_normalised", [](py::array joints) { return is_normalised(strided(joints)); }, "joints"_a);
  module.def(
      "prominence", [](py::array joints) { return prominence(strided(joints)); }, "joints"_a);
  module.def(
      "mean_rise",
      [](py::array joints, const std::vector<std::vector<Size>>& levels) {
        return mean_rise(strided(joints), levels);
      },
      "joints"_a, "levels"_a);
  module.def("misfit", bound_misfit, "joints"_a, "bones"_a);
  module.def("stretch", [](py::array joints) { return stretch(strided(joints)); }, "joints"_a);
  module.def("lost_points", bound_lost_points, "joints"_a);
});

}  // namespace
}  // namespace poseseek::bindings
