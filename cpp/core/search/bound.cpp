#include "core/search/bound.hpp"

#include <cmath>

#include "core/dispatch.hpp"

namespace poseseek {
namespace {

constexpr Size kMostRows = 2048, kMostCosts = Size{4} << 20;

const CodeCostKernels& cost_kernels() {
#ifdef __x86_64__
  // The first CPUs with AVX-512 lack its dot product of bytes.
  if (active_isa() == Isa::avx512 && !__builtin_cpu_supports("avx512vnni"))
    return compiled_table<CodeCostKernels, Isa::avx2>();
#endif
  return kernels<CodeCostKernels>();
}

}  // namespace

Bound::Bound(const Pattern<float>& pattern, RowPlacements<float> placements,
             const Codebook& codebook)
    : rows_(pattern.query().rows()),
      longest_(pattern.longest()),
      stored_planes_(codebook.planes()),
      query_(pattern.query(), codebook),
      mean_factor_(pattern.query().mean_factor()),
      least_distance_(pattern.query().least_distance()),
      frames_to_end_(std::move(placements.frames_to_end)),
      kept_(rows_) {
  for (Size at = 0; at < std::ssize(frames_to_end_); ++at)
    kept_[at % rows_] = std::max(kept_[at % rows_], frames_to_end_[at]);
  for (const StepRange<float>& step : placements.steps) {
    // Rounded down, and small enough that no step's whole penalty overflows a Level.
    const auto level = [&](double penalty) {
      const double most = kTopLevel / static_cast<double>(step.most + 1);
      return static_cast<Level>(std::min(penalty / query_.cost_per_level(), most));
    };
    kept_[steps_.size()] = step.most;
    steps_.push_back({step.least, step.usual, step.most, level(step.shorter_penalty),
                      level(step.longer_penalty)});
  }
}

std::shared_ptr<Bound> Bound::of(const Pattern<float>& pattern, const Codebook& codebook) {
  codebook.check(pattern.query().raw_features());
  const Size rows = pattern.query().rows();
  if (rows > kMostRows || rows * pattern.longest() > kMostCosts ||
      codebook.planes() > CodeQuery::kMostPlanes) {
    return nullptr;
  }
  RowPlacements<float> placements = pattern.placements();
  if (placements.empty()) return nullptr;
  return std::shared_ptr<Bound>(new Bound(pattern, std::move(placements), codebook));
}

void Bound::lower(const Code* codes, Size first, Size stop, float* bounds) const {
  const BoundKernels& kernel = kernels<BoundKernels>();
  const auto costs_of = cost_kernels().costs;
  const Size tile_bytes = stored_planes_ * kCodeFrames;
  const CodeRowsAndBiases query = query_.view();
  const Buffer<std::int32_t> scratch(query.scratch_vectors() * padded<std::int32_t>(1));
  // Columns before the first tile cost 0, which keeps the bounds of windows over them valid.
  const Tile<Level> costs(rows_, std::ranges::max(kept_), kCodeFrames), least(1, 0, kCodeFrames);
  std::vector<Size> offsets(frames_to_end_.size());
  for (Size at = 0; at < std::ssize(offsets); ++at)
    offsets[at] = at % rows_ * costs.stride() - frames_to_end_[at];
  // A little more is taken off for the scan's own float32 rounding.
  const double to_distance = mean_factor_ * (1 - 1e-4);
  const auto factor = static_cast<float>(query_.cost_per_level() * to_distance);
  const auto slack =
      static_cast<float>(query_.slack() * to_distance + 2e-5 - least_distance_ * (1 - 1e-4));

  for (Size tile = std::max<Size>(0, first - warm_up_tiles()); tile < stop; ++tile) {
    const Code* const now = codes + tile * tile_bytes;
    kernel.keep_columns(costs.row(), costs.stride(), kept_.data(), rows_);
    costs_of(now, tile + 1 < stop ? now + tile_bytes : now, query, scratch.data(), costs.row(),
             costs.stride());
    if (!steps_.empty()) kernel.best_paths(costs.row(), costs.stride(), steps_.data(), rows_);
    if (tile < first) continue;
    if (steps_.empty()) {
      kernel.least_slope(costs.row(), offsets.data(), std::ssize(offsets) / rows_, rows_,
                         least.row());
    }
    Level minima[kCodeFrames / kBoundFrames];
    kernel.block_minima(steps_.empty() ? least.row() : costs.row(rows_ - 1), minima);
    for (float* bound = bounds + tile * std::ssize(minima); const Level minimum : minima) {
      *bound = std::min(*bound, minimum * factor - slack);
      ++bound;
    }
  }
}

void lower_bounds(std::span<const std::vector<std::shared_ptr<const Bound>>> searches,
                  const Code* codes, Size tiles, std::span<float* const> bounds,
                  Execution& execution) {
  double pace = 0;
  Size warm_up = 1;
  for (const auto& search : searches) {
    for (const auto& bound : search) {
      pace += bound->nanoseconds_per_frame();
      warm_up = std::max(warm_up, bound->warm_up_tiles());
    }
  }
  // A stretch stays in the cache while every search goes over it.
  const Size stretch = 128 * warm_up, tasks = ceil_div(tiles, stretch);
  const int workers = execution.workers(tasks, pace * static_cast<double>(tiles * kCodeFrames));
  execution.run(tasks, workers, [&](Size task, int) {
    for (std::size_t search = 0; search < searches.size(); ++search) {
      for (const auto& bound : searches[search]) {
        execution.checkpoint();
        bound->lower(codes, task * stretch, std::min(tiles, (task + 1) * stretch), bounds[search]);
      }
    }
  });
}

}  // namespace poseseek
