#include "bindings/search.hpp"
#include "core/pairs/nearest.hpp"
#include "core/pairs/sketches.hpp"

namespace poseseek::bindings {
namespace {

using Byte = std::uint8_t;

std::vector<Joints> recordings_of(const py::list& arrays) {
  std::vector<Joints> recordings;
  for (const py::handle& array : arrays) recordings.push_back(joints_of(array));
  return recordings;
}

std::vector<Stretch> stretches_of(const Contiguous<Size>& array) {
  std::vector<Stretch> stretches;
  for (const Size* row = array.data(); std::ssize(stretches) < array.size() / 3; row += 3) {
    stretches.push_back({row[0], row[1], row[2]});
  }
  return stretches;
}

Sketches sketches_of(const Contiguous<Byte>& array) {
  if (array.ndim() != 3 || array.shape(1) != kSketchRows)
    throw py::value_error("expected sketches");
  return {array.data(), array.shape(0), array.shape(2)};
}

// As run_released. An infinite coordinate raises OverflowError with its recording's number.
template <class Work>
void run_on_recordings(int threads, Work work) {
  try {
    run_released(threads, work);
  } catch (const RecordingOverflow& error) {
    py::set_error(PyExc_OverflowError, py::int_(error.recording));
    throw py::error_already_set();
  }
}

Array<float> pooled(const MotionDescriptor& descriptor, const py::list& arrays,
                    const Contiguous<Size>& places, Size steps, int threads) {
  const std::vector<Joints> recordings = recordings_of(arrays);
  const std::vector<Stretch> stretches = stretches_of(places);
  Array<float> means({std::ssize(stretches), steps, pooled_features(descriptor)});
  float* target = means.mutable_data();
  run_on_recordings(threads, [&](Execution& execution) {
    pool_stretches(descriptor, recordings, stretches, steps, target, execution);
  });
  return means;
}

Array<Byte> sketched(const MotionDescriptor& descriptor, const py::list& arrays,
                     const Contiguous<Size>& places, const Contiguous<Size>& sources,
                     const Contiguous<float>& missing_costs, const Contiguous<float>& weights,
                     int threads) {
  const std::vector<Joints> recordings = recordings_of(arrays);
  const std::vector<Stretch> stretches = stretches_of(places);
  const SketchRecipe recipe{span_of(sources), span_of(missing_costs), span_of(weights)};
  Array<Byte> sketches({std::ssize(stretches), Size{kSketchRows}, recipe.width()});
  Byte* target = sketches.mutable_data();
  run_on_recordings(threads, [&](Execution& execution) {
    make_sketches(descriptor, recordings, stretches, recipe, target, execution);
  });
  return sketches;
}

// How far into a matrix's memory each place along one of its axes lies.
std::vector<Size> offsets_of(const Contiguous<Size>& places, const Array<float>& matrix, int axis) {
  std::vector<Size> offsets = vector_of(places);
  for (Size& offset : offsets) {
    if (offset < 0 || offset >= matrix.shape(axis)) throw py::index_error("not in the matrix");
    offset *= matrix.strides(axis) / static_cast<Size>(sizeof(float));
  }
  return offsets;
}

void lower(Array<float>& matrix, const Contiguous<Byte>& rows, const Contiguous<Size>& row_places,
           const Contiguous<Byte>& columns, const Contiguous<Size>& column_places, bool triangle,
           int threads, const py::object& progress) {
  if (matrix.ndim() != 2) throw py::value_error("expected a matrix");
  const Sketches of_rows = sketches_of(rows), of_columns = sketches_of(columns);
  const std::vector<Size> row_offsets = offsets_of(row_places, matrix, 0);
  const std::vector<Size> column_offsets = offsets_of(column_places, matrix, 1);
  const DistanceTarget target{matrix.mutable_data(), row_offsets, column_offsets};
  run_released(
      threads,
      [&](Execution& execution) {
        lower_distances(of_rows, of_columns, triangle, target, execution);
      },
      progress);
}

void symmetrise(py::array_t<float, py::array::c_style>& matrix, int threads) {
  if (matrix.ndim() != 2 || matrix.shape(0) != matrix.shape(1)) {
    throw py::value_error("expected a square matrix");
  }
  float* data = matrix.mutable_data();
  const Size order = matrix.shape(0);
  run_released(threads, [&](Execution& execution) { make_symmetric(data, order, execution); });
}

py::tuple nearest(const Contiguous<Byte>& fingerprints, const Contiguous<Size>& starts,
                  const Contiguous<Size>& stops, const Contiguous<Size>& queries, Size count,
                  int threads, const py::object& progress) {
  const Fingerprints windows{span_of(fingerprints), span_of(starts), span_of(stops)};
  const std::span<const Size> chosen = span_of(queries);
  Array<Size> neighbours({std::ssize(chosen), count});
  Array<std::int32_t> distances({std::ssize(chosen), count});
  Size* neighbour_data = neighbours.mutable_data();
  std::int32_t* distance_data = distances.mutable_data();
  run_released(
      threads,
      [&](Execution& execution) {
        nearest_windows(windows, chosen, count, neighbour_data, distance_data, execution);
      },
      progress);
  return py::make_tuple(neighbours, distances);
}

const Topic topic("pairs", [](py::module_& module) {
  module.attr("FINGERPRINT_BYTES") = kFingerprintBytes;
  module.attr("TOP_FINGERPRINT") = kTopFingerprint;
  module.def("nearest", nearest, "fingerprints"_a, "starts"_a, "stops"_a, "queries"_a, "count"_a,
             "threads"_a, "progress"_a);
  module.def("pool", pooled, "descriptor"_a, "recordings"_a, "stretches"_a, "steps"_a, "threads"_a);
  module.def("sketch", sketched, "descriptor"_a, "recordings"_a, "stretches"_a, "sources"_a,
             "missing_costs"_a, "weights"_a, "threads"_a);
  module.def("lower_distances", lower, "matrix"_a.noconvert(), "rows"_a, "row_places"_a,
             "columns"_a, "column_places"_a, "triangle"_a, "threads"_a, "progress"_a);
  module.def("make_symmetric", symmetrise, "matrix"_a.noconvert(), "threads"_a);
});

}  // namespace
}  // namespace poseseek::bindings
