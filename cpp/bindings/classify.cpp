#include <tuple>

#include "bindings/description.hpp"
#include "bindings/frames.hpp"
#include "core/classify/order.hpp"
#include "core/prepared/classifier.hpp"

namespace poseseek::bindings {
namespace {

using classify::Clip;
using classify::Figure;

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

Figure figure_from(const py::dict& arrays, Size source_joints) {
  return prepared::figure_from(description_from(arrays), source_joints);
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
  return {figure, prepared::bank_from(description_from(arrays), figure)};
}

Array<float> describe(const Describer& describer, const Clips& clips, Size first, int threads) {
  const auto views = views_of(clips, describer.figure.source_joints);
  Array<float> result({std::ssize(views), describer.bank.features()});
  float* out = result.mutable_data();
  run_released(threads, [&](Execution& execution) {
    classify::describe(describer.figure, describer.bank, {views, first}, {}, out, execution);
  });
  return result;
}

Array<float> logits(const classify::Classifier& fitted, const Clips& clips, Size first,
                    int threads) {
  const auto views = views_of(clips, fitted.joints);
  Array<float> result({std::ssize(views), fitted.classes()});
  float* out = result.mutable_data();
  run_released(threads, [&](Execution& run) { fitted.logits({views, first}, out, run); });
  return result;
}

Array<bool> shows(const Clips& clips, Size joints, const std::vector<Size>& places) {
  for (const Size place : places) classify::require(0 <= place && place < joints, "places");
  Array<bool> result(std::ssize(clips));
  std::ranges::transform(views_of(clips, joints), result.mutable_data(),
                         [&](const Clip& clip) { return classify::shows(clip, places); });
  return result;
}

Array<float> blended(const Contiguous<float>& scores, const Contiguous<std::uint8_t>& seen,
                     const Contiguous<float>& shares) {
  classify::require(scores.ndim() == 3 && scores.shape(0) == shares.size() && shares.size() > 0 &&
                        seen.size() == scores.shape(0) * scores.shape(1),
                    "scores");
  Array<float> result({scores.shape(1), scores.shape(2)});
  classify::blend(scores.data(), span_of(seen), span_of(shares), scores.shape(2),
                  result.mutable_data());
  return result;
}

Array<float> corrected(const Contiguous<float>& scores, const Contiguous<float>& corrections,
                       const Contiguous<Size>& scarce) {
  classify::require(
      scores.ndim() == 2 && scores.shape(1) == scarce.size() && corrections.size() == scores.size(),
      "scores");
  Array<float> result({scores.shape(0), scores.shape(1)}, scores.data());
  for (Size at = 0; at < scores.size(); at += scarce.size()) {
    classify::correct(result.mutable_data() + at, corrections.data() + at, span_of(scarce));
  }
  return result;
}

Size liveliest_order(const py::array& joints, const Contiguous<Size>& numbers) {
  const auto views = views_of({{joints, 0, 1, 1}}, numbers.shape(1));
  return classify::liveliest_order(views[0], span_of(numbers));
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
      .def("describe", describe, "clips"_a, "first"_a, "threads"_a);
  py::class_<classify::Classifier>(module, "Classifier")
      .def(py::init([](const py::dict& description, Size joints) {
             return prepared::fitted_from(description_from(description), joints);
           }),
           "description"_a, "joints"_a)
      .def("logits", logits, "clips"_a, "first"_a, "threads"_a);
  module.def("shows", shows, "clips"_a, "joints"_a, "places"_a);
  module.def("liveliest_order", liveliest_order, "joints"_a, "numbers"_a);
  module.def("blended", blended, "scores"_a, "seen"_a, "shares"_a);
  module.def("corrected", corrected, "scores"_a, "corrections"_a, "scarce"_a);
});

}  // namespace
}  // namespace poseseek::bindings
