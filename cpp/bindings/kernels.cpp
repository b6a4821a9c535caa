#include "bindings/search.hpp"
#include "core/search/profile.hpp"
#include "core/search/transform.hpp"

namespace poseseek::bindings {
namespace {

template <class T>
Array<T> bd_descriptor(const Array<T>& joints, const Contiguous<Size>& pairs, Size axis, int sign,
                       bool full, int threads) {
  const Frames<T> frames = frames_of(joints);
  const std::vector<Bone> bones = pairs_of<Bone>(pairs);
  Array<T> result({frames.count, std::ssize(bones), full ? frames.values : 2});
  T* target = result.mutable_data();
  run_released(threads, [&](Execution& execution) {
    bone_directions<T>(frames, bones, {frames.values, axis, sign}, full, target, execution);
  });
  return result;
}

template <class T>
Array<T> resampled(const Array<T>& x, Size length, bool linear, int threads) {
  const Frames<T> frames = frames_of(x);
  Array<T> result({length, frames.groups, frames.values});
  T* target = result.mutable_data();
  run_released(threads,
               [&](Execution& execution) { resample(frames, length, linear, target, execution); });
  return result;
}

template <class T>
void require_same_features(const Frames<T>& a, const Frames<T>& b) {
  if (a.groups != b.groups || a.values != b.values || a.groups * a.values == 0) {
    throw py::value_error("both arrays must have the same features, and at least one");
  }
}

// Not an overload for each type: on a few frames, trying one would take as long as the sum.
double distance(const py::handle& a, const py::handle& b, int threads) {
  const Joints other = joints_of(b);
  return std::visit(
      [&]<class T>(const Frames<T>& first) {
        const auto* second = std::get_if<Frames<T>>(&other);
        if (!second || first.count != second->count)
          throw py::value_error("both arrays must have the same type and frames");
        require_same_features(first, *second);
        return run_released(
            threads, [&](Execution& execution) { return ps_distance(first, *second, execution); });
      },
      joints_of(a));
}

template <class T>
Query<T> query_for(const Frames<T>& series, const Array<T>& query,
                   const Contiguous<double>& weights, const Contiguous<double>& missing_costs) {
  require_same_features(frames_of(query), series);
  return {frames_of(query), {vector_of(weights), vector_of(missing_costs), series.values}};
}

template <class T>
Array<T> pyramid(const Array<T>& query, const Array<T>& series, const Contiguous<double>& weights,
                 const Contiguous<double>& missing_costs, const std::vector<Size>& lengths,
                 bool linear, int threads) {
  const Frames<T> frames = frames_of(series);
  Query<T> prepared = query_for(frames, query, weights, missing_costs);
  Array<T> result({std::ssize(lengths), frames.count});
  T* row = result.mutable_data();
  run_released(threads, [&](Execution& execution) {
    std::vector<Size> fitting;
    std::vector<T*> rows;
    for (const Size length : lengths) {
      if (length <= frames.count) {
        fitting.push_back(length);
        rows.push_back(row);
      } else {
        std::fill_n(row, frames.count, std::numeric_limits<T>::infinity());
      }
      row += frames.count;
    }
    if (fitting.empty()) return;
    pyramid_profile<T>({std::move(prepared), fitting, linear}, frames, rows, execution);
  });
  return result;
}

template <class T>
py::tuple elastic(const Array<T>& query, const Array<T>& series, const Contiguous<double>& weights,
                  const Contiguous<double>& missing_costs, const Contiguous<double>& times,
                  Size shortest, Size longest, double penalty, bool with_starts, int threads) {
  const Frames<T> frames = frames_of(series);
  const Elastic<T> pattern(query_for(frames, query, weights, missing_costs), span_of(times),
                           shortest, longest, penalty);
  Array<T> distances(frames.count);
  Array<std::int64_t> starts(with_starts ? frames.count : 0);
  T* distance = distances.mutable_data();
  std::int64_t* start = with_starts ? starts.mutable_data() : nullptr;
  run_released(threads, [&](Execution& execution) {
    elastic_profile(pattern, frames, distance, start, execution);
  });
  return py::make_tuple(distances, starts);
}

template <class T>
void bind(py::module_& module) {
  const auto exact = [](const char* name) { return py::arg(name).noconvert(); };
  module.def("bd_descriptor", bd_descriptor<T>, exact("joints"), "bones"_a, "axis"_a, "sign"_a,
             "full"_a, "threads"_a);
  module.def("resample", resampled<T>, exact("x"), "length"_a, "linear"_a, "threads"_a);
  module.def("pyramid_profile", pyramid<T>, exact("query"), exact("series"), "weights"_a,
             "missing_costs"_a, "lengths"_a, "linear"_a, "threads"_a);
  module.def("elastic_profile", elastic<T>, exact("query"), exact("series"), "weights"_a,
             "missing_costs"_a, "times"_a, "shortest"_a, "longest"_a, "penalty"_a, "with_starts"_a,
             "threads"_a);
}

const Topic topic("kernels", [](py::module_& module) {
  py::register_exception<GapWithoutCost>(module, "GapWithoutCost", PyExc_ValueError);
  module.def("ps_distance", distance, "a"_a, "b"_a, "threads"_a);
  bind<float>(module);
  bind<double>(module);
});

}  // namespace
}  // namespace poseseek::bindings
