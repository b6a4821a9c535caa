#include "bindings/search.hpp"
#include "core/detect/detector.hpp"

namespace poseseek::bindings {
namespace {

using namespace detect;
using Floats = Contiguous<float>;
using SourcePair = std::pair<DescriptorPointer, double>;
// Weights (taps, inputs, outputs), biases and the dilation.
using LayerTuple = std::tuple<Floats, Floats, Size>;
using NetworkTuple = std::tuple<LayerTuple, std::vector<LayerTuple>, std::vector<LayerTuple>>;
using ClassTuple = std::tuple<float, float, Size, std::vector<Size>, Floats, Floats>;

Source source_of(const SourcePair& pair) {
  require(pair.first != nullptr, "expected a descriptor");
  return {pair.first, pair.second};
}

Weights weights_of(const LayerTuple& layer) {
  const auto& [weights, biases, dilation] = layer;
  require(weights.ndim() == 3, "weights must be (taps, inputs, outputs)");
  return {span_of(weights), span_of(biases), weights.shape(1), dilation};
}

std::shared_ptr<Model> model_of(std::shared_ptr<Inputs> inputs, std::vector<Size> delays,
                                const std::vector<NetworkTuple>& networks,
                                const std::vector<ClassTuple>& classes,
                                const std::array<float, 5>& calibration, Size wait) {
  auto model = std::make_shared<Model>();
  model->inputs = std::move(inputs);
  model->delays = std::move(delays);
  for (const auto& [entry, layers, heads] : networks) {
    model->networks.push_back({weights_of(entry), {}, {}});
    for (const auto& each : layers) model->networks.back().layers.push_back(weights_of(each));
    for (const auto& each : heads) model->networks.back().heads.push_back(weights_of(each));
  }
  for (const auto& [short_length, whole_length, longest_gap, rivals, sketches, weights] : classes) {
    model->classes.push_back({short_length, whole_length, longest_gap, rivals,
                              padded_rows(span_of(sketches), weights.size()),
                              padded_rows(span_of(weights), weights.size())});
  }
  const auto [bias, odds, shortfall, distance, usual] = calibration;
  model->calibration = {bias, odds, shortfall, distance, usual};
  model->wait = wait;
  model->check();
  return model;
}

py::list listed(const std::vector<Detection>& detections) {
  py::list list;
  for (const Detection& d : detections) {
    list.append(py::make_tuple(d.label, d.start, d.stop, d.probability, d.reported,
                               d.evidence.log_odds, d.evidence.shortfall, d.evidence.distance));
  }
  return list;
}

py::tuple listed(const Detections& found) {
  return py::make_tuple(listed(found.ended), listed(found.begun));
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
      .def(py::init([](Size features, const std::vector<std::vector<Size>>& sets, Size moving,
                       const Floats& centres, const Floats& scales,
                       std::vector<std::vector<Size>> exchangeable) {
             return std::make_shared<Inputs>(features, sets, moving, span_of(centres),
                                             span_of(scales), std::move(exchangeable));
           }),
           "features"_a, "sets"_a, "moving"_a, "centres"_a, "scales"_a, "exchangeable"_a)
      .def("describe", describe, "source"_a, "joints"_a);
  py::class_<Model, std::shared_ptr<Model>>(module, "Model")
      .def(py::init(&model_of), "inputs"_a, "delays"_a, "networks"_a, "classes"_a, "calibration"_a,
           "wait"_a)
      .def("probabilities", probabilities_of, "source"_a, "joints"_a)
      .def("detect", detect_in, "recordings"_a, "least_probability"_a, "threads"_a);
  py::class_<Stream>(module, "Stream")
      .def(py::init([](std::shared_ptr<Model> model, const SourcePair& source, double least) {
             require(model != nullptr, "expected a model");
             return std::make_unique<Stream>(std::move(model), source_of(source), least);
           }),
           "model"_a, "source"_a, "least_probability"_a)
      .def(
          "push",
          [](Stream& stream, const py::handle& array) {
            const Joints frames = joints_of(array);
            return listed(run_released(
                1, [&](Execution& execution) { return stream.push(frames, execution); }));
          },
          "frames"_a)
      .def("skip", &Stream::skip, "frames"_a)
      .def("finish", [](Stream& stream) { return listed(stream.finish()); })
      .def("ongoing", [](const Stream& stream) { return listed(stream.ongoing()); });
});

}  // namespace
}  // namespace poseseek::bindings
