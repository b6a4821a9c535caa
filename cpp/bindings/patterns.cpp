#include "bindings/search.hpp"
#include "core/search/motion.hpp"
#include "core/search/profile.hpp"

namespace poseseek::bindings {
namespace {

using Numbers = Contiguous<double>;
using ProbeParts = std::tuple<int, Size, Size, std::vector<int>>;

py::tuple describe(const Descriptor& descriptor, const py::handle& array, Size first, Size count,
                   int threads) {
  const Joints joints = joints_of(array);
  Array<float> features({count, descriptor.features(), Size{1}}), surcharges(count);
  float *feature = features.mutable_data(), *surcharge = surcharges.mutable_data();
  run_released(threads, [&](Execution& execution) {
    descriptor.describe(joints, first, count, feature, surcharge, execution);
  });
  return py::make_tuple(features, surcharges);
}

DescriptorPointer motion_descriptor(const JointLayout& layout, double fps,
                                    const Contiguous<Size>& points,
                                    const std::vector<std::tuple<Size, Size, double>>& rulers,
                                    std::pair<Size, Size> heading,
                                    const std::vector<ProbeParts>& probes, bool from_above) {
  MotionRecipe recipe{pairs_of<Bone>(points), {}, heading.first, heading.second, {}, from_above};
  for (const auto& [from, to, usual] : rulers) recipe.rulers.push_back({from, to, usual});
  for (const auto& [quantity, from, to, parts] : probes) {
    Probe& probe = recipe.probes.emplace_back(
        Probe{static_cast<Quantity>(std::clamp(quantity, 0, 4)), from, to, std::ssize(parts), {}});
    for (Size at = 0; at < std::min<Size>(probe.part_count, 4); ++at) {
      probe.parts[at] = static_cast<Part>(parts[at]);
    }
  }
  return std::make_shared<MotionDescriptor>(layout, std::move(recipe), fps);
}

// Each row's frame of the window, what each feature adds to the distance there, and the distance.
py::tuple explain(const Pattern<float>& pattern, const Contiguous<float>& window,
                  const Contiguous<float>& surcharges) {
  const Frames<float> frames = frames_of<float>(window);
  const Size features = pattern.query().raw_features();
  if (frames.groups * frames.values != features || surcharges.size() != frames.count ||
      frames.count < 2) {
    throw py::value_error("expected at least 2 frames of the pattern's features");
  }
  const std::vector<Size> path = pattern.align(frames, surcharges.data());
  Array<float> shares({std::ssize(path), features});
  for (Size row = 0; row < std::ssize(path); ++row) {
    pattern.query().itemise(row, frames.data + path[row] * features, shares.mutable_data(row));
  }
  return py::make_tuple(path, shares, window_distance(pattern, frames, surcharges.data()));
}

Array<float> curve(const Descriptor& descriptor, const std::vector<PatternPointer>& patterns,
                   const py::handle& array, int threads) {
  const Joints joints = joints_of(array);
  Array<float> result(frame_count(joints));
  float* distances = result.mutable_data();
  run_released(threads, [&](Execution& execution) {
    std::fill_n(distances, frame_count(joints), std::numeric_limits<float>::infinity());
    for (const auto& pattern : patterns) {
      lower_curve(descriptor, *pattern, joints, distances, execution);
    }
  });
  return result;
}

const Topic topic("patterns", [](py::module_& module) {
  py::class_<JointLayout>(module, "JointLayout")
      .def(py::init([](Size joints, Size dimensions, Size axis, int sign, Size longest_bridge,
                       std::vector<float> bridge_charges) {
             return JointLayout{
                 joints, {dimensions, axis, sign}, longest_bridge, std::move(bridge_charges)};
           }),
           "joints"_a, "dimensions"_a, "axis"_a, "sign"_a, "longest_bridge"_a, "bridge_charges"_a);

  py::class_<Descriptor, DescriptorPointer>(module, "Descriptor")
      .def("describe", describe, "joints"_a, "first"_a, "count"_a, "threads"_a);
  module.def(
      "bone_descriptor",
      [](const JointLayout& layout, const Contiguous<Size>& bones) -> DescriptorPointer {
        return bone_descriptor(layout, pairs_of<Bone>(bones));
      },
      "layout"_a, "bones"_a);
  module.def("motion_descriptor", motion_descriptor, "layout"_a, "fps"_a, "points"_a, "rulers"_a,
             "heading"_a, "probes"_a, "from_above"_a);

  py::class_<Pattern<float>, PatternPointer>(module, "Pattern")
      .def("explain", explain, "window"_a, "surcharges"_a);
  module.def(
      "pyramid",
      [](const Array<float>& described, const Numbers& weights, const Numbers& charges,
         std::vector<Size> lengths, bool linear) -> PatternPointer {
        Weighting weighting{vector_of(weights), vector_of(charges), 2};
        weighting.slack = kFeatureSlack;
        Query<float> query(frames_of(described), weighting);
        return std::make_shared<Pyramid<float>>(std::move(query), std::move(lengths), linear);
      },
      "described"_a, "weights"_a, "charges"_a, "lengths"_a, "linear"_a);
  module.def(
      "motion_pattern",
      [](const Descriptor& own, const Array<float>& described, const Numbers& weights,
         const Numbers& charges, double fps, Size shortest, Size longest, double stillness,
         double emphasis, double pace_penalty) -> PatternPointer {
        return motion_pattern(dynamic_cast<const MotionDescriptor&>(own), frames_of(described),
                              span_of(weights), span_of(charges), fps, shortest, longest,
                              {stillness, emphasis, pace_penalty});
      },
      "own"_a, "described"_a, "weights"_a, "charges"_a, "fps"_a, "shortest"_a, "longest"_a,
      "stillness"_a = MotionSettings().stillness, "emphasis"_a = MotionSettings().emphasis,
      "pace_penalty"_a = MotionSettings().pace_penalty);
  module.def("motion_rows", motion_rows, "frames"_a, "fps"_a);
  module.def("curve", curve, "descriptor"_a, "patterns"_a, "joints"_a, "threads"_a);
});

}  // namespace
}  // namespace poseseek::bindings
