#include <algorithm>
#include <memory>
#include <optional>

#include "bindings/common.hpp"
#include "bindings/points.hpp"
#include "core/io/clock.hpp"
#include "core/io/kinematics.hpp"
#include "core/io/points.hpp"
#include "core/io/table.hpp"
#include "core/io/tracking.hpp"

namespace poseseek::bindings {
namespace {

py::tuple bound_parse_table(std::string_view text, Size start, char delimiter, std::string kinds,
                            bool allow_surplus, Size first_line, Size max_values) {
  const TableLayout layout{delimiter, std::move(kinds), allow_surplus, first_line, max_values};
  auto owned = std::make_unique<Table>(run_released(
      1, [&](Execution& execution) { return parse_table(text.substr(start), layout, execution); }));
  const py::capsule owner(owned.get(), [](void* table) { delete static_cast<Table*>(table); });
  const Table& table = *owned.release();
  const Size rows = std::ssize(table.lines), columns = std::ssize(layout.kinds);
  return py::make_tuple(Array<double>({rows, columns}, table.values.data(), owner), table.labels,
                        Array<std::int64_t>(rows, table.lines.data(), owner),
                        Array<std::int64_t>(rows, table.cells.data(), owner));
}

using JointFields = std::tuple<Size, std::array<double, 3>, std::vector<int>>;

Array<float> bound_forward_kinematics(const std::vector<JointFields>& joints,
                                      const Contiguous<double>& values) {
  if (values.ndim() != 2) throw std::invalid_argument("values must be (frames, channels)");
  std::vector<RigJoint> rig;
  for (const auto& [parent, offset, channels] : joints) rig.push_back({parent, offset, channels});
  const Size frames = values.shape(0), columns = values.shape(1);
  Array<float> positions({frames, Size(rig.size()), Size(3)});
  float* out = positions.mutable_data();
  run_released(0, [&](Execution& execution) {
    forward_kinematics(rig, values.data(), frames, columns, out, execution);
  });
  return positions;
}

Array<std::int64_t> bound_link_tracks(const Contiguous<float>& points,
                                      const Contiguous<std::int64_t>& frames, Size patience,
                                      const std::optional<Contiguous<std::int64_t>>& ids) {
  if (points.ndim() != 3 || frames.ndim() != 1 || frames.shape(0) != points.shape(0))
    throw std::invalid_argument("points must be (count, joints, dimensions), and frames (count)");
  const Size count = points.shape(0);
  const auto is_id = [&](std::int64_t id) { return id < count; };
  if (ids && (ids->size() != count || !std::all_of(ids->data(), ids->data() + count, is_id)))
    throw std::invalid_argument("ids must be (count), and each below count");
  const Detections detections{points.data(),   frames.data(),   count,
                              points.shape(1), points.shape(2), ids ? ids->data() : nullptr};
  Array<std::int64_t> tracks(detections.count);
  std::int64_t* out = tracks.mutable_data();
  run_released(1, [&](Execution& execution) { link_tracks(detections, patience, out, execution); });
  return tracks;
}

Array<float> bound_confident_points(py::array coordinates, std::optional<py::array> confidence,
                                    double least) {
  const bool widen = confidence && !py::isinstance<Array<float>>(*confidence);
  const StridedPoints from = strided(coordinates, 3, widen);
  const StridedPoints scores = confidence ? strided(*confidence, 2, from.is_double) : from;
  if (scores.frames != from.frames || scores.points != from.points)
    throw std::invalid_argument("expected a confidence for each point");
  Array<float> packed({from.frames, from.points, from.dimensions});
  float* out = packed.mutable_data();
  run_released(
      1, [&](Execution&) { confident_points(from, confidence ? &scores : nullptr, least, out); });
  return packed;
}

py::tuple bound_points_of_columns(std::vector<py::array> coordinates,
                                  std::vector<std::optional<py::array>> confidences, double least) {
  if (coordinates.empty() || confidences.empty() || coordinates.size() % confidences.size())
    throw std::invalid_argument("expected equally many columns for each point");
  const Size frames = coordinates[0].size(), points = std::ssize(confidences);
  const auto viewed = [&](py::array& column) {
    if (column.size() != frames) throw std::invalid_argument("expected equally long columns");
    return strided(column, 1);
  };
  std::vector<StridedPoints> from, scores;
  for (auto& column : coordinates) from.push_back(viewed(column));
  for (auto& column : confidences) scores.push_back(column ? viewed(*column) : StridedPoints{});
  Array<float> packed({frames, points, std::ssize(from) / points});
  float* out = packed.mutable_data();
  const ConfidenceCounts counts =
      run_released(1, [&](Execution&) { return points_of_columns(from, scores, least, out); });
  return py::make_tuple(packed, counts.reported, counts.kept);
}

const Topic topic("io", [](py::module_& module) {
  module.def("parse_table", bound_parse_table, "text"_a, "start"_a, "delimiter"_a, "kinds"_a,
             "allow_surplus"_a, "first_line"_a, "max_values"_a);
  module.def("cell_value", cell_value, "cell"_a);
  module.def("clock_seconds", clock_seconds, "cell"_a);
  module.def("points_of_columns", bound_points_of_columns, "coordinates"_a, "confidences"_a,
             "least"_a);
  module.def("is_comment", is_comment, "line"_a);
  module.def("split_line", split_line, "line"_a, "delimiter"_a);
  module.def("confident_points", bound_confident_points, "coordinates"_a, "confidence"_a,
             "least"_a);
  module.def("forward_kinematics", bound_forward_kinematics, "joints"_a, "values"_a);
  module.def("link_tracks", bound_link_tracks, "points"_a, "frames"_a, "patience"_a,
             "ids"_a = py::none());
});

}  // namespace
}  // namespace poseseek::bindings
