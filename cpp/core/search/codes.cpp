#include "core/search/codes.hpp"

#include <stdexcept>

#include "core/dispatch.hpp"
#include "core/search/transform.hpp"

namespace poseseek {

void Codebook::check(Size features) const {
  if (planes() != features || std::ssize(unit) != features || (paired && features % 2) ||
      !std::ranges::all_of(unit, [](float each) { return each > 0; })) {
    throw std::invalid_argument("a codebook needs a low end and a unit for each feature");
  }
}

void check_extents(std::span<const Extent> extents, const Joints& joints) {
  Size free_from = 0;
  for (const Extent& extent : extents) {
    if (extent.first < free_from || extent.count < 0 ||
        extent.count > frame_count(joints) - extent.first) {
      throw std::invalid_argument("recordings must follow one another within their shard");
    }
    free_from = extent.first + extent.count;
  }
}

Joints recording_at(const Joints& joints, const Extent& extent) {
  return slice(joints, extent.first, extent.first + extent.count);
}

void encode(const Descriptor& descriptor, const Codebook& codebook, const Joints& joints,
            std::span<const Extent> extents, Size first_tile, Size tiles, Code* codes,
            Execution& execution) {
  descriptor.check(joints, descriptor.features());
  codebook.check(descriptor.features());
  check_extents(extents, joints);
  const auto kernel = kernels<BoundKernels>().encode;
  const Size chunk_bytes = codebook.planes() * kChunkFrames, tile_bytes = kTileChunks * chunk_bytes;
  const double pace = kCodeFrames * descriptor.nanoseconds_per_frame();
  for_stretches(tiles, tile_bytes, pace, execution, [&](Size first, Size count) {
    const auto describer = descriptor.describer();
    std::fill_n(codes + first * tile_bytes, count * tile_bytes, kMissingCode);
    const Size begin = (first_tile + first) * kCodeFrames, end = begin + count * kCodeFrames;
    auto extent = std::ranges::partition_point(
        extents, [&](const Extent& each) { return each.first + each.count <= begin; });
    for (; extent != extents.end() && extent->first < end; ++extent) {
      const Size stop = std::min(end, extent->first + extent->count);
      for (Size frame = std::max(begin, extent->first), size; frame < stop; frame += size) {
        size = std::min(stop - frame, kTileFrames - frame % kTileFrames);
        const RawTile<float> raw =
            describer->describe(recording_at(joints, *extent), frame - extent->first, size);
        for (Size done = 0, part; done < size; done += part) {
          const Size at = frame + done - first_tile * kCodeFrames;
          part = std::min(size - done, kChunkFrames - at % kChunkFrames);
          Code* target = codes + at / kChunkFrames * chunk_bytes + at % kChunkFrames;
          for (Size plane = 0; plane < codebook.planes(); ++plane, target += kChunkFrames) {
            const float* values =
                raw.values + (codebook.paired ? plane / 2 * 2 : plane) * raw.stride + done;
            kernel(values, codebook.paired ? values + raw.stride : nullptr,
                   plane % 2 ? 1.0f : -1.0f, codebook.low[plane], codebook.unit[plane], part,
                   target);
          }
        }
      }
    }
  });
}

}  // namespace poseseek
