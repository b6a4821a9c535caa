#include "bindings/search.hpp"
#include "core/coordinates.hpp"
#include "core/search/bound.hpp"

namespace poseseek::bindings {
namespace {

Array<Code> encoded(const Descriptor& descriptor, const Codebook& codebook, const py::handle& array,
                    const Contiguous<Size>& pairs, Size first_tile, Size tiles, int threads) {
  const Joints joints = joints_of(array);
  const std::vector<Extent> extents = pairs_of<Extent>(pairs);
  Array<Code> codes({tiles, codebook.planes(), kCodeFrames});
  Code* target = codes.mutable_data();
  run_released(threads, [&](Execution& execution) {
    encode(descriptor, codebook, joints, extents, first_tile, tiles, target, execution);
  });
  return codes;
}

Array<float> bounds_for(const std::vector<std::vector<std::shared_ptr<Bound>>>& given,
                        const Contiguous<Code>& codes, int threads, const py::object& progress) {
  std::vector<std::vector<std::shared_ptr<const Bound>>> searches;
  for (const auto& search : given) {
    for (const auto& bound : search) {
      if (!bound || codes.ndim() != 3 || codes.shape(1) != bound->planes() ||
          codes.shape(2) != kCodeFrames) {
        throw py::value_error("expected bounds, and tiles of codes from their codebook");
      }
    }
    searches.emplace_back(search.begin(), search.end());
  }
  const Size tiles = codes.shape(0), blocks = tiles * kCodeFrames / kBoundFrames;
  Array<float> result({std::ssize(searches), blocks});
  std::fill_n(result.mutable_data(), result.size(), std::numeric_limits<float>::infinity());
  std::vector<float*> rows;
  for (Size row = 0; row < std::ssize(searches); ++row)
    rows.push_back(result.mutable_data() + row * blocks);
  const Code* data = codes.data();
  run_released(
      threads, [&](Execution& execution) { lower_bounds(searches, data, tiles, rows, execution); },
      progress);
  return result;
}

const Topic topic("index", [](py::module_& module) {
  module.attr("CODE_FRAMES") = kCodeFrames;
  module.attr("LARGEST_COORDINATE") = kLargestCoordinate;
  py::class_<Codebook>(module, "Codebook")
      .def(py::init<std::vector<float>, std::vector<float>, bool>(), "low"_a, "unit"_a, "paired"_a);
  py::class_<Bound, std::shared_ptr<Bound>>(module, "Bound")
      .def_static("of", Bound::of, "pattern"_a, "codebook"_a);
  module.def("encode", encoded, "descriptor"_a, "codebook"_a, "joints"_a, "extents"_a,
             "first_tile"_a, "tiles"_a, "threads"_a);
  module.def("lower_bounds", bounds_for, "searches"_a, "codes"_a, "threads"_a, "progress"_a);
});

}  // namespace
}  // namespace poseseek::bindings
