#include <pybind11/native_enum.h>

#include <set>

#include "bindings/search.hpp"
#include "core/search/motion.hpp"
#include "core/search/profile.hpp"
#include "core/upright.hpp"

namespace poseseek::bindings {
namespace {

using Numbers = Contiguous<double>;
using MeasurementTuple = std::tuple<Quantity, Size, Size, Size, std::vector<Component>>;
using GroupTuple = std::pair<std::vector<std::tuple<Size, Size, double>>, std::pair<Size, Size>>;

py::tuple describe(const Descriptor& descriptor, const py::handle& array, Size first, Size count,
                   int threads) {
  const Joints joints = joints_of(array);
  Array<float> features({count, descriptor.features(), Size{1}}), bridge_costs(count);
  float *feature = features.mutable_data(), *bridge_cost = bridge_costs.mutable_data();
  run_released(threads, [&](Execution& execution) {
    descriptor.describe(joints, first, count, feature, bridge_cost, execution);
  });
  return py::make_tuple(features, bridge_costs);
}

std::shared_ptr<MotionDescriptor> motion_descriptor(
    const JointLayout& layout, double fps, const Contiguous<Size>& points,
    const std::vector<GroupTuple>& groups, const std::vector<MeasurementTuple>& measurements,
    bool from_above, const std::set<Size>& skipped) {
  MotionRecipe recipe{pairs_of<Bone>(points), {}, {}, from_above};
  for (const auto& [size_bones, heading] : groups) {
    GroupRecipe group{{}, heading.first, heading.second};
    for (const auto& [from, to, usual] : size_bones) group.size_bones.push_back({from, to, usual});
    recipe.groups.push_back(std::move(group));
  }
  for (Size feature = 0; const auto& [quantity, from, to, group, components] : measurements) {
    Measurement measurement{quantity, from, to, group, std::ssize(components), {}};
    // The descriptor refuses a count that does not fit.
    std::copy_n(components.begin(), std::min(components.size(), std::size(measurement.components)),
                measurement.components);
    for (Size at = 0; at < std::min(measurement.component_count, kMostComponents); ++at) {
      if (skipped.contains(feature++)) measurement.skipped |= 1u << at;
    }
    recipe.measurements.push_back(measurement);
  }
  return std::make_shared<MotionDescriptor>(layout, std::move(recipe), fps);
}

Alignment<float> align(const Pattern<float>& pattern, const Contiguous<float>& window,
                       const Contiguous<float>& bridge_costs) {
  const Frames<float> frames = frames_of<float>(window);
  const Size features = pattern.query().raw_features();
  if (frames.groups * frames.values != features || bridge_costs.size() != frames.count ||
      frames.count < 2) {
    throw py::value_error("expected at least 2 frames of the pattern's features");
  }
  return pattern.align(frames, bridge_costs.data());
}

float distance(const Pattern<float>& pattern, const Contiguous<float>& window,
               const Contiguous<float>& bridge_costs) {
  return align(pattern, window, bridge_costs).distance;
}

// Each row's frame of the window, what each feature adds to the distance there, and the distance.
py::tuple explain(const Pattern<float>& pattern, const Contiguous<float>& window,
                  const Contiguous<float>& bridge_costs) {
  const auto [path, distance] = align(pattern, window, bridge_costs);
  const Size features = pattern.query().raw_features();
  Array<float> shares({std::ssize(path), features});
  for (Size row = 0; row < std::ssize(path); ++row) {
    pattern.query().itemise(row, window.data() + path[row] * features, shares.mutable_data(row));
  }
  return py::make_tuple(path, shares, distance);
}

// Each feature's weight, times the number of rows that have it.
std::vector<double> weights_of(const Pattern<float>& pattern) {
  const Query<float>& query = pattern.query();
  const FeatureScaling<float> scaling = query.scaling();
  std::vector<double> weights(query.raw_features());
  for (Size row = 0; row < query.rows(); ++row) {
    for (Size f = 0; f < query.features(); ++f) {
      if (!std::isinf(query.block(row, 1).values[f]))
        weights[scaling.source[f]] += scaling.weight[f];
    }
  }
  return weights;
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
  module.def(
      "upright_axes",
      [](Size dimensions, Size axis, int sign) {
        std::vector<std::pair<Size, int>> axes;
        for (const SignedAxis& each : upright_axes({dimensions, axis, sign}))
          axes.emplace_back(each.source, each.sign);
        return axes;
      },
      "dimensions"_a, "axis"_a, "sign"_a);
  py::class_<JointLayout>(module, "JointLayout")
      .def(py::init([](Size joints, Size dimensions, Size axis, int sign, Size longest_bridge,
                       std::vector<float> cost_if_bridged) {
             return JointLayout{
                 joints, {dimensions, axis, sign}, longest_bridge, std::move(cost_if_bridged)};
           }),
           "joints"_a, "dimensions"_a, "axis"_a, "sign"_a, "longest_bridge"_a, "cost_if_bridged"_a);

  py::class_<Descriptor, DescriptorPointer>(module, "Descriptor")
      .def("describe", describe, "joints"_a, "first"_a, "count"_a, "threads"_a);
  module.def(
      "bone_descriptor",
      [](const JointLayout& layout, const Contiguous<Size>& bones) -> DescriptorPointer {
        return bone_descriptor(layout, pairs_of<Bone>(bones));
      },
      "layout"_a, "bones"_a);

  py::native_enum<Quantity>(module, "Quantity", "enum.Enum")
      .value("direction", Quantity::direction)
      .value("offset", Quantity::offset)
      .value("velocity", Quantity::velocity)
      .value("stretch", Quantity::stretch)
      .value("tilt", Quantity::tilt)
      .finalize();
  py::native_enum<Component>(module, "Component", "enum.Enum")
      .value("right", Component::right)
      .value("up", Component::up)
      .value("depth", Component::depth)
      .value("horizontal", Component::horizontal)
      .value("length", Component::length)
      .value("along", Component::along)
      .value("side", Component::side)
      .value("across", Component::across)
      .value("nearness", Component::nearness)
      .finalize();
  py::class_<MotionDescriptor, Descriptor, std::shared_ptr<MotionDescriptor>>(module,
                                                                              "MotionDescriptor")
      .def(py::init(&motion_descriptor), "layout"_a, "fps"_a, "points"_a, "groups"_a,
           "measurements"_a, "from_above"_a, "skipped"_a);

  py::class_<Pattern<float>, PatternPointer>(module, "Pattern")
      .def("distance", distance, "window"_a, "bridge_costs"_a)
      .def("explain", explain, "window"_a, "bridge_costs"_a)
      .def("weights", weights_of);
  module.def(
      "pyramid",
      [](const Array<float>& described, const Numbers& weights, const Numbers& missing_costs,
         std::vector<Size> lengths, bool linear,
         std::pair<double, double> lacking) -> PatternPointer {
        Weighting weighting{vector_of(weights), vector_of(missing_costs), 2};
        weighting.slack = kFeatureSlack;
        weighting.lacking = {lacking.first, lacking.second};
        Query<float> query(frames_of(described), weighting);
        return std::make_shared<Pyramid<float>>(std::move(query), std::move(lengths), linear);
      },
      "described"_a, "weights"_a, "missing_costs"_a, "lengths"_a, "linear"_a,
      "lacking"_a = std::pair(0.0, 0.0));
  py::class_<MotionPattern, Pattern<float>, std::shared_ptr<MotionPattern>>(module,
                                                                            "MotionPattern");
  module.def(
      "motion_pattern",
      [](const MotionDescriptor& descriptor, const Array<float>& described, const Numbers& weights,
         const Numbers& missing_costs, double fps, Size shortest, Size longest,
         std::vector<bool> of_hands, std::pair<double, double> lacking, double stillness,
         double emphasis, double pace_penalty) {
        return motion_pattern(descriptor, frames_of(described), span_of(weights),
                              span_of(missing_costs), fps, shortest, longest,
                              {stillness,
                               emphasis,
                               pace_penalty,
                               std::move(of_hands),
                               {lacking.first, lacking.second}});
      },
      "descriptor"_a, "described"_a, "weights"_a, "missing_costs"_a, "fps"_a, "shortest"_a,
      "longest"_a, "of_hands"_a, "lacking"_a, "stillness"_a = MotionSettings().stillness,
      "emphasis"_a = MotionSettings().emphasis, "pace_penalty"_a = MotionSettings().pace_penalty);
  module.def("motion_rows", motion_rows, "frames"_a, "fps"_a);
  module.def("curve", curve, "descriptor"_a, "patterns"_a, "joints"_a, "threads"_a);
});

}  // namespace
}  // namespace poseseek::bindings
