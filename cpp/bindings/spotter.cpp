#include "core/search/spotter.hpp"

#include "bindings/search.hpp"

namespace poseseek::bindings {
namespace {

using TemplateTuple =
    std::tuple<std::shared_ptr<Elastic<float>>, Size, float, float, float, bool, float>;

py::list listed(const std::vector<Event>& events) {
  py::list list;
  for (const Event& e : events) {
    list.append(py::make_tuple(e.source, e.start, e.stop, e.distance, e.probability, e.decided,
                               Array<float>(std::ssize(e.poses), e.poses.data())));
  }
  return list;
}

const Topic topic("spotter", [](py::module_& module) {
  module.attr("COUNTER_EXAMPLE") = kCounterExample;
  module.attr("STEEPNESS") = Doubts().steepness;
  py::class_<Spotter>(module, "Spotter")
      .def(py::init([](DescriptorPointer descriptor, const std::vector<TemplateTuple>& given,
                       Size patience) {
             std::vector<Template> templates;
             for (const auto& [pattern, label, threshold, level, least, holds, frames] : given) {
               templates.push_back({pattern, label, threshold, level, least, frames, holds});
             }
             return std::make_unique<Spotter>(std::move(descriptor), std::move(templates),
                                              patience);
           }),
           "descriptor"_a, "templates"_a, "patience"_a)
      .def(
          "push",
          [](Spotter& spotter, const py::handle& array) {
            const Joints frames = joints_of(array);
            return listed(run_released(
                1, [&](Execution& execution) { return spotter.push(frames, execution); }));
          },
          "frames"_a)
      .def("finish", [](Spotter& spotter) { return listed(spotter.finish()); });
});

}  // namespace
}  // namespace poseseek::bindings
