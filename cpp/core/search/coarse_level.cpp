#include "core/search/coarse_level.hpp"

#include <cmath>
#include <stdexcept>

#include "core/dispatch.hpp"

namespace poseseek {
namespace {

// The pooled rate is the nearest to this that a power of two gives.
constexpr double kPooledFps = 7.5;
constexpr int kMostHalvings = 5;
// Few features can afford four bits for every two.
constexpr Size kMostPlanesInTwos = 56;
// A query may weigh a feature far more than usual, so none is quantised too carelessly.
constexpr float kLeastWeight = 0.25f;

}  // namespace

CoarseLayout::CoarseLayout(Codebook codebook, std::span<const float> weights, double fps)
    : codebook_(std::move(codebook)),
      weights_(weights.begin(), weights.end()),
      subspace_planes_(codebook_.paired || codebook_.planes() <= kMostPlanesInTwos ? 2 : 3) {
  codebook_.check(std::ssize(weights));
  if (!(fps > 0)) throw std::invalid_argument("a coarse level needs a frame rate above 0");
  pool_ = Size{1} << std::lround(std::clamp<double>(std::log2(fps / kPooledFps), 0, kMostHalvings));
  for (Size plane = 0; plane < codebook_.planes(); ++plane)
    weights_[plane] = std::sqrt(std::max(weights_[plane], 1e-12f)) * codebook_.unit[plane];
  for (Size first = 0; first < codebook_.planes(); first += subspace_planes_) {
    const auto own =
        std::span(weights_).subspan(first, std::min(subspace_planes_, codebook_.planes() - first));
    const float heaviest = std::ranges::max(own);
    for (float& weight : own) weight = std::max(weight / heaviest, kLeastWeight);
  }
}

struct CoarseLayout::Workspace {
  explicit Workspace(const CoarseLayout& layout) : plane(layout.section_frames()) {}

  Buffer<Code> plane, pooled{kMostSubspacePlanes * kSectionFrames};
  Buffer<std::uint8_t> nearest{2 * kSectionFrames};  // for the two subspaces of a pair
  Buffer<float> scratch{kSectionFrames};
};

void CoarseLayout::encode_section(const Code* codes, Size tiles, Workspace& work,
                                  std::uint8_t* section) const {
  const QuantiseKernels& kernel = kernels<QuantiseKernels>();
  const Size planes = codebook_.planes();
  Code* const plane = work.plane.data();
  std::fill_n(section, tile_offset(0), Code{0});
  for (Size subspace = 0; subspace < subspaces(); ++subspace) {
    const Size first = subspace * subspace_planes_,
               count = std::min(subspace_planes_, planes - first);
    for (Size own = 0; own < count; ++own) {
      for (Size chunk = 0; chunk < tiles * kTileChunks; ++chunk) {
        std::copy_n(codes + (chunk * planes + first + own) * kChunkFrames, kChunkFrames,
                    plane + chunk * kChunkFrames);
      }
      std::fill(plane + tiles * kCodeFrames, plane + section_frames(), kMissingCode);
      for (Size pairs = section_frames() / 2; pairs >= kSectionFrames; pairs /= 2)
        kernel.pool_pairs(plane, pairs, plane);
      std::copy_n(plane, kSectionFrames, &work.pooled[own * kSectionFrames]);
    }
    kernel.quantise(work.pooled.data(), &weights_[first], count, tiles * kCodeFrames / pool_,
                    work.scratch.data(), section + first * kCentroids,
                    &work.nearest[subspace % 2 * kSectionFrames]);
    if (subspace % 2 == 0 && subspace + 1 < subspaces()) continue;
    if (subspace % 2 == 0) std::fill_n(&work.nearest[kSectionFrames], kSectionFrames, 0);
    for (Size tile = 0; tile < kSectionTiles; ++tile) {
      std::uint8_t* const bytes = section + tile_offset(tile) + subspace / 2 * kCoarseTileFrames;
      const std::uint8_t* const even = &work.nearest[tile * kCoarseTileFrames];
      for (Size first_frame = 0; first_frame < kCoarseTileFrames; first_frame += kPhases) {
#pragma GCC unroll 8
        for (Size phase = 0; phase < kPhases; ++phase) {
          const Size frame = first_frame + phase;
          bytes[place_in_tile(first_frame) + place_in_tile(phase)] =
              static_cast<std::uint8_t>(even[frame] | even[kSectionFrames + frame] << 4);
        }
      }
    }
  }
}

void CoarseLayout::encode(const Code* codes, Size tiles, std::uint8_t* sections,
                          Execution& execution) const {
  const Size each = section_frames() / kCodeFrames, tile_bytes = codebook_.planes() * kCodeFrames;
  const auto nanoseconds = static_cast<double>(codebook_.planes() * kSectionFrames);
  for_each_step<Workspace>(
      execution, ceil_div(tiles, each), nanoseconds + 1, *this, [&](Workspace& work, Size section) {
        encode_section(codes + section * each * tile_bytes, std::min(each, tiles - section * each),
                       work, sections + section * section_bytes());
      });
}

}  // namespace poseseek
