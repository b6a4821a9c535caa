#include "bindings/description.hpp"
#include "bindings/search.hpp"
#include "core/prepared/detector.hpp"

namespace poseseek::bindings {
namespace {

using namespace detect;
using Floats = Contiguous<float>;
using SourcePair = std::pair<DescriptorPointer, double>;

Source source_of(const SourcePair& pair) {
  require(pair.first != nullptr, "expected a descriptor");
  return {pair.first, pair.second};
}

py::list listed(const std::vector<Detection>& detections) {
  py::list list;
  for (const Detection& d : detections) {
    list.append(py::make_tuple(d.label, d.start, d.stop, d.probability, d.evidence.log_odds,
                               d.evidence.shortfall, d.evidence.distance));
  }
  return list;
}

Floats describe(const Inputs& inputs, const SourcePair& source, const py::handle& array) {
  const Joints joints = joints_of(array);
  const std::vector<float> rows = run_released(1, [&](Execution& execution) {
    return inputs_of(inputs, source_of(source), joints, execution);
  });
  return Floats({std::ssize(rows) / inputs.width(), inputs.width()}, rows.data());
}

Floats sketch(const Floats& rows) {
  require(rows.ndim() == 2 && rows.size() > 0, "expected the inputs of at least one step");
  const Size width = rows.shape(1);
  Floats result({kSketchParts, width});
  const auto row = [&](Size step) { return rows.data() + step * width; };
  draw_sketch(0, rows.shape(0), width, row, result.mutable_data());
  return result;
}

Floats probabilities_of(const Model& model, const SourcePair& source, const py::handle& array) {
  const Joints joints = joints_of(array);
  Floats result({frame_count(joints), model.class_count()});
  float* const target = result.mutable_data();
  run_released(1, [&](Execution& execution) {
    probabilities(model, source_of(source), joints, target, execution);
  });
  return result;
}

py::list detect_in(const Model& model, const std::vector<std::pair<SourcePair, py::object>>& given,
                   double least_probability, int threads) {
  constexpr double kNanosecondsPerFrame = 300;
  std::vector<Joints> recordings;
  double nanoseconds = 0;
  for (const auto& each : given) {
    recordings.push_back(joints_of(each.second));
    nanoseconds += kNanosecondsPerFrame * static_cast<double>(frame_count(recordings.back()));
  }
  std::vector<std::vector<Detection>> found(given.size());
  run_released(threads, [&](Execution& execution) {
    const Size count = std::ssize(given);
    execution.run(count, execution.workers(count, nanoseconds), [&](Size at, int) {
      found[at] = detect::detect(model, source_of(given[at].first), recordings[at],
                                 least_probability, execution);
    });
  });
  py::list lists;
  for (const std::vector<Detection>& each : found) lists.append(listed(each));
  return lists;
}

const Topic topic("detect", [](py::module_& module) {
  module.attr("LONGEST_GAP") = kLongestGap;
  module.def("sketch", sketch, "inputs"_a);
  py::class_<Inputs, std::shared_ptr<Inputs>>(module, "Inputs")
      .def(py::init([](const py::dict& given) {
             return prepared::inputs_from(description_from(given));
           }),
           "description"_a)
      .def("describe", describe, "source"_a, "joints"_a);
  py::class_<Model, std::shared_ptr<Model>>(module, "Model")
      .def(py::init([](const py::dict& given) {
             return prepared::learnt_from(description_from(given));
           }),
           "description"_a)
      .def("probabilities", probabilities_of, "source"_a, "joints"_a)
      .def("detect", detect_in, "recordings"_a, "least_probability"_a, "threads"_a);
});

}  // namespace
}  // namespace poseseek::bindings
