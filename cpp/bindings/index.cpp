#include <pybind11/stl/filesystem.h>

#include "bindings/search.hpp"
#include "core/coordinates.hpp"
#include "core/search/shortlist.hpp"
#include "core/search/sieve.hpp"

namespace poseseek::bindings {
namespace {

Array<Code> encoded(const Descriptor& descriptor, const Codebook& codebook, const py::handle& array,
                    const Contiguous<Size>& pairs, Size first_tile, Size tiles, int threads) {
  const Joints joints = joints_of(array);
  const std::vector<Extent> extents = pairs_of<Extent>(pairs);
  Array<Code> codes({tiles, kTileChunks, codebook.planes(), kChunkFrames});
  Code* target = codes.mutable_data();
  run_released(threads, [&](Execution& execution) {
    encode(descriptor, codebook, joints, extents, first_tile, tiles, target, execution);
  });
  return codes;
}

using BoundList = std::vector<std::shared_ptr<Bound>>;

// The size of the pieces that a search's variants read. Throws unless they agree on one.
Size common_size(const auto& variants, auto size_of) {
  const auto differs = [&](const auto& own) {
    return !own || size_of(*own) != size_of(*variants[0]);
  };
  if (variants.empty() || std::ranges::any_of(variants, differs))
    throw py::value_error("expected one or more variants for the same files");
  return size_of(*variants[0]);
}

Size tile_bytes(const BoundList& variants) {
  return common_size(variants, [](const Bound& bound) { return bound.planes() * kCodeFrames; });
}

Array<float> bounds_for(const std::vector<std::tuple<BoundList, double, Size>>& given,
                        const Contiguous<Code>& codes, int threads, const py::object& progress) {
  const Size tiles = codes.shape(0), blocks = tiles * kCodeFrames / kBoundFrames;
  Array<float> result({std::ssize(given), blocks});
  std::vector<SievedSearch> searches;
  for (const auto& [variants, likely, most] : given) {
    if (codes.size() != tiles * tile_bytes(variants))
      throw py::value_error("expected tiles of codes from the bounds' codebook");
    searches.push_back({{variants.begin(), variants.end()},
                        likely,
                        most,
                        result.mutable_data() + searches.size() * blocks});
  }
  const Code* data = codes.data();
  run_released(
      threads, [&](Execution& execution) { lower_bounds(searches, data, tiles, execution); },
      progress);
  return result;
}

Array<std::uint8_t> sections_of(const CoarseLayout& layout, const Contiguous<Code>& codes,
                                int threads) {
  const Size tiles = codes.shape(0);
  if (codes.size() != tiles * layout.codebook().planes() * kCodeFrames)
    throw py::value_error("expected tiles of codes from the layout's codebook");
  Array<std::uint8_t> sections(
      {ceil_div(tiles * kCodeFrames, layout.section_frames()), layout.section_bytes()});
  const Code* source = codes.data();
  std::uint8_t* target = sections.mutable_data();
  run_released(threads,
               [&](Execution& execution) { layout.encode(source, tiles, target, execution); });
  return sections;
}

// A file's bytes, or its path and size.
using FileOrBytes = std::variant<Contiguous<std::uint8_t>, std::pair<std::filesystem::path, Size>>;

StoredFile stored(const FileOrBytes& given, Size piece_bytes) {
  const auto* const bytes = std::get_if<0>(&given);
  const StoredFile file =
      bytes ? StoredFile{bytes->size(), bytes->data()}
            : StoredFile{std::get<1>(given).second, nullptr, std::get<1>(given).first};
  if (file.size < 0 || file.size % piece_bytes != 0)
    throw py::value_error("expected whole tiles or sections that suit the query");
  return file;
}

// Each shard's sections, frames, and the extents of its recordings.
using CoarseArrays = std::vector<std::tuple<FileOrBytes, Size, Contiguous<Size>>>;

Estimates estimates_of(const std::vector<std::shared_ptr<CoarseQuery>>& given,
                       const CoarseArrays& arrays, int threads, const py::object& progress) {
  const Size bytes =
      common_size(given, [](const CoarseQuery& query) { return query.layout().section_bytes(); });
  std::vector<CoarseShard> shards;
  for (const auto& [sections, frames, extents] : arrays)
    shards.push_back({stored(sections, bytes), frames, pairs_of<Extent>(extents)});
  const std::vector<std::shared_ptr<const CoarseQuery>> variants(given.begin(), given.end());
  return run_released(
      threads,
      [&](Execution& execution) { return Estimates(variants, std::move(shards), execution); },
      progress);
}

Shortlist shortlist_of(const BoundList& given, const Estimates& estimates,
                       const std::vector<FileOrBytes>& files, Size most, double max_distance,
                       bool thorough, int threads) {
  const Size bytes = tile_bytes(given);
  std::vector<StoredFile> shards;
  for (const FileOrBytes& codes : files) shards.push_back(stored(codes, bytes));
  const Bounds variants(given.begin(), given.end());
  return run_released(threads, [&](Execution& execution) {
    return Shortlist(variants, estimates, shards, {most, max_distance, thorough}, execution);
  });
}

Array<Size> frames_read_by(const Shortlist& shortlist) {
  const auto read = shortlist.frames_read();
  return Array<Size>({std::ssize(read), Size{3}}, reinterpret_cast<const Size*>(read.data()));
}

Array<Size> places_of(const Shortlist& shortlist) {
  Array<Size> places({std::ssize(shortlist.recordings()), Size{2}});
  for (Size* at = places.mutable_data(); const Shortlist::Place& place : shortlist.recordings()) {
    *at++ = place.shard;
    *at++ = place.position;
  }
  return places;
}

const Topic topic("index", [](py::module_& module) {
  py::register_local_exception_translator([](std::exception_ptr thrown) {
    try {
      std::rethrow_exception(thrown);
    } catch (const std::filesystem::filesystem_error& error) {
      // Calling OSError picks its subclass, such as FileNotFoundError.
      const py::object raised =
          py::handle(PyExc_OSError)(error.code().value(), error.code().message(), error.path1());
      py::set_error(py::type::of(raised), raised);
    }
  });
  module.attr("CODE_FRAMES") = kCodeFrames;
  module.attr("LARGEST_COORDINATE") = kLargestCoordinate;
  py::class_<Codebook>(module, "Codebook")
      .def(py::init<std::vector<float>, std::vector<float>, bool>(), "low"_a, "unit"_a, "paired"_a)
      .def("in_format_1", [](Codebook codebook) {
        codebook.plane_stride = kCodeFrames;
        return codebook;
      });
  py::class_<Bound, std::shared_ptr<Bound>>(module, "Bound")
      .def_static(
          "of",
          [](PatternPointer pattern, const Codebook& codebook) {
            return Bound::of(std::move(pattern), codebook);
          },
          "pattern"_a.none(false), "codebook"_a)
      .def_property_readonly("longest", &Bound::longest);
  py::class_<CoarseLayout>(module, "CoarseLayout")
      .def(py::init<Codebook, const std::vector<float>&, double>(), "codebook"_a, "weights"_a,
           "fps"_a)
      .def_property_readonly("section_frames", &CoarseLayout::section_frames)
      .def_property_readonly("section_bytes", &CoarseLayout::section_bytes)
      .def("encode", sections_of, "codes"_a, "threads"_a);
  py::class_<CoarseQuery, std::shared_ptr<CoarseQuery>>(module, "CoarseQuery")
      .def_static("of", CoarseQuery::of, "pattern"_a, "layout"_a);
  py::class_<Estimates>(module, "Estimates")
      .def(py::init(&estimates_of), "variants"_a, "shards"_a, "threads"_a, "progress"_a)
      .def(
          "of_shard",
          [](const Estimates& estimates, Size shard) {
            const std::span<const float> own = estimates.of_shard(shard);
            return Array<float>(std::ssize(own), own.data());
          },
          "shard"_a);
  py::class_<Shortlist>(module, "Shortlist")
      .def(py::init(&shortlist_of), "variants"_a, "estimates"_a, "codes"_a, "most"_a,
           "max_distance"_a, "thorough"_a, "threads"_a)
      .def_property_readonly("serves", &Shortlist::serves)
      .def("recordings", places_of)
      .def("frames_read", frames_read_by)
      .def("vouches_for", &Shortlist::vouches_for, "recording"_a, "frame"_a);
  module.def("encode", encoded, "descriptor"_a, "codebook"_a, "joints"_a, "extents"_a,
             "first_tile"_a, "tiles"_a, "threads"_a);
  module.def("lower_bounds", bounds_for, "searches"_a, "codes"_a, "threads"_a, "progress"_a);
});

}  // namespace
}  // namespace poseseek::bindings
