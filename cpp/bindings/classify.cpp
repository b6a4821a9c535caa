#include <tuple>

#include "bindings/frames.hpp"
#include "core/classify/describer.hpp"

namespace poseseek::bindings {
namespace {

using classify::Clip;
using classify::Figure;
using classify::Index;

// A clip's joints, its up axis, that axis's sign, and its frames a second.
using Clips = std::vector<std::tuple<py::array, int, int, double>>;

template <class T>
Frames<T> frames_as(const py::array& array) {
  return frames_of(py::reinterpret_borrow<Array<T>>(array));
}

std::vector<Clip> views_of(const Clips& clips, Size joints) {
  std::vector<Clip> views;
  for (const auto& [array, axis, sign, fps] : clips) {
    const bool single = py::isinstance<Array<float>>(array);
    if (!(single || py::isinstance<Array<double>>(array)) || array.ndim() != 3 ||
        array.shape(1) != joints || array.shape(2) < 2 || array.shape(2) > 3) {
      throw py::value_error("a clip must be a float array of (frames, joints, 2 or 3)");
    }
    views.push_back(single ? Clip{frames_as<float>(array), axis, sign, fps}
                           : Clip{frames_as<double>(array), axis, sign, fps});
  }
  return views;
}

Array<float> resample(const Clips& clips, Size joints, Size length, double motion, Size first,
                      int threads) {
  const auto views = views_of(clips, joints);
  Array<float> result({std::ssize(views), length, joints, Size{3}});
  float* out = result.mutable_data();
  run_released(threads, [&](Execution& execution) {
    classify::resample({views, first}, joints, motion, length, out, execution);
  });
  return result;
}

template <class T>
std::vector<T> values_of(const py::dict& arrays, const char* name) {
  const auto array = arrays[name].cast<Contiguous<T>>();
  return {array.data(), array.data() + array.size()};
}

template <class T>
T value_of(const py::dict& arrays, const char* name) {
  const auto values = values_of<T>(arrays, name);
  classify::require(values.size() == 1, name);
  return values[0];
}

Figure figure_from(const py::dict& arrays, Size source_joints) {
  const auto indices = [&](const char* name) { return values_of<Index>(arrays, name); };
  const auto floats = [&](const char* name) { return values_of<float>(arrays, name); };
  const Figure figure{source_joints,
                      indices("joints"),
                      indices("mirrors"),
                      indices("nearest"),
                      indices("bones"),
                      indices("pairs"),
                      floats("bone_lengths"),
                      floats("trunk"),
                      indices("sides"),
                      floats("side_weights"),
                      floats("rest"),
                      value_of<float>(arrays, "size"),
                      value_of<Index>(arrays, "flat") != 0,
                      value_of<Index>(arrays, "turns") != 0};
  figure.check();
  return figure;
}

py::dict groups_of(const Figure& figure) {
  const classify::Groups g = figure.groups();
  return py::dict("pose"_a = g.pose, "local_pose"_a = g.local_pose, "pose_change"_a = g.pose_change,
                  "pose_velocity"_a = g.pose_velocity, "velocity"_a = g.velocity, "path"_a = g.path,
                  "bone"_a = g.bone, "local_bone"_a = g.local_bone, "distance"_a = g.distance,
                  "distance_change"_a = g.distance_change, "travel"_a = g.travel,
                  "duration"_a = g.duration, "time"_a = g.time, "one"_a = g.one,
                  "smooth_velocity"_a = g.smooth_velocity, "end"_a = g.end);
}

Array<float> measure(const Figure& figure, const Clips& clips, int threads) {
  const auto views = views_of(clips, figure.source_joints);
  Array<float> result({std::ssize(views), figure.groups().end, classify::kSamples});
  float* out = result.mutable_data();
  run_released(threads, [&](Execution& run) { classify::measure(figure, {views, 0}, out, run); });
  return result;
}

struct Describer {
  Figure figure;
  classify::Bank bank;
};

Describer describer_from(const Figure& figure, const py::dict& arrays) {
  const auto floats = [&](const char* name) { return values_of<float>(arrays, name); };
  classify::Bank bank{floats("centres"),
                      floats("gains"),
                      values_of<Index>(arrays, "starts"),
                      values_of<Index>(arrays, "offsets"),
                      floats("filters"),
                      floats("floors"),
                      value_of<Index>(arrays, "gaussians"),
                      value_of<Index>(arrays, "order"),
                      value_of<float>(arrays, "ridge"),
                      value_of<Index>(arrays, "mirrored") != 0};
  bank.check(figure.groups().end);
  return {figure, std::move(bank)};
}

Array<float> describe(const Describer& describer, const Clips& clips, Size first,
                      const std::optional<Contiguous<float>>& weights, int threads) {
  const auto views = views_of(clips, describer.figure.source_joints);
  const Size features = describer.bank.features();
  classify::require(
      !weights || (weights->ndim() == 2 && weights->shape(0) > 0 && weights->shape(1) == features),
      "weights");
  Array<float> result({std::ssize(views), weights ? weights->shape(0) : features});
  float* out = result.mutable_data();
  const auto matrix = weights ? span_of(*weights) : std::span<const float>{};
  run_released(threads, [&](Execution& execution) {
    classify::describe(describer.figure, describer.bank, {views, first}, matrix, out, execution);
  });
  return result;
}

const Topic topic("classify", [](py::module_& module) {
  module.def("resample", resample, "clips"_a, "joints"_a, "length"_a, "motion"_a, "first"_a,
             "threads"_a);
  module.attr("PITCH") = classify::kPitch;
  module.attr("FILTERS") = classify::kFilters;
  py::class_<Figure>(module, "Figure")
      .def(py::init(&figure_from), "arrays"_a, "source_joints"_a)
      .def("groups", groups_of)
      .def("measure", measure, "clips"_a, "threads"_a);
  py::class_<Describer>(module, "Describer")
      .def(py::init(&describer_from), "figure"_a, "arrays"_a)
      .def("features", [](const Describer& describer) { return describer.bank.features(); })
      .def("describe", describe, "clips"_a, "first"_a, "weights"_a, "threads"_a);
});

}  // namespace
}  // namespace poseseek::bindings
