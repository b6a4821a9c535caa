#include "core/search/bound.hpp"

#include <cmath>

#include "core/dispatch.hpp"
#include "core/search/elastic.hpp"
#include "core/search/pyramid.hpp"

namespace poseseek {
namespace {

constexpr double kTopCode = 254, kTopWeight = 257;  // their product fits a Level
// All planes' ranges together span this many levels. A row's cost wraps around, and prunes nothing,
// only where its features differ by a third of their ranges on average.
constexpr double kSpan = 3 * 65536.0;
constexpr Size kMostRows = 2048, kMostCosts = Size{4} << 20;
// A bone that leaves the horizontal by more than this on both sides is worth both its planes.
constexpr double kClearlyTilted = 0.35;

}  // namespace

std::vector<Bound::Target> Bound::targets(const Query<float>& query, const Codebook& codebook) {
  const FeatureScaling<float> scaling = query.scaling();
  const auto target = [&](Size f) {
    Target made{
        scaling.source[f], scaling.weight[f], f < scaling.first_motion ? 0 : scaling.stillness,
        scaling.centre[f], scaling.charge[f], {}};
    for (Size row = 0; row < query.rows(); ++row) {
      const double value = query.block(row, 1).values[f];
      made.values.push_back(std::isinf(value) ? std::nan("") : value / made.weight + made.centre);
    }
    return made;
  };
  std::vector<Target> all;
  for (Size f = 0; f < scaling.features; ++f) {
    if (!codebook.paired) {
      all.push_back(target(f));
      continue;
    }
    if (scaling.source[f] % 2 == 0 || f == 0 || scaling.source[f - 1] != scaling.source[f] - 1)
      continue;
    const Target sine = target(f - 1), cosine = target(f);
    // Sine and cosine move apart in the quadrants where their signs agree, and together elsewhere.
    const auto side = [&](Size row) {
      return sine.values[row] < 0 ? -cosine.values[row] : cosine.values[row];
    };
    double highest = -1, lowest = 1;
    for (Size row = 0; row < query.rows(); ++row) {
      highest = std::fmax(highest, side(row));
      lowest = std::fmin(lowest, side(row));
    }
    const bool both = highest > kClearlyTilted && lowest < -kClearlyTilted;
    for (const int sign : {-1, 1}) {
      if (!both && (highest + lowest > 0) != (sign < 0)) continue;
      Target made{sine.plane + (sign > 0),
                  std::min(sine.weight, cosine.weight),
                  0,
                  sine.centre + sign * cosine.centre,
                  sine.charge + cosine.charge,
                  {}};
      for (Size row = 0; row < query.rows(); ++row) {
        const bool used = !both || (side(row) > 0) == (sign < 0);
        made.values.push_back(used ? sine.values[row] + sign * cosine.values[row] : std::nan(""));
      }
      all.push_back(std::move(made));
    }
  }
  return all;
}

Bound::Bound(const Pattern<float>& pattern, const Codebook& codebook)
    : rows_(pattern.query().rows()),
      longest_(pattern.longest()),
      stored_planes_(codebook.planes()),
      mean_factor_(pattern.query().mean_factor()) {
  const std::vector<Target> wanted = targets(pattern.query(), codebook);
  double largest = 1e-30, span = 1e-30;  // of the costs of one code's step
  for (const Target& target : wanted) {
    largest = std::max(largest, target.weight * codebook.unit[target.plane]);
    span += kTopCode * target.weight * codebook.unit[target.plane];
  }
  // Levels stay below 2^15, where they compare alike as signed and as unsigned numbers.
  shift_ = std::clamp(static_cast<int>(std::log2(span * kTopWeight / largest / kSpan)), 1, 15);
  const double fraction = std::ldexp(1, -shift_);
  levels_per_cost_ = std::min(kSpan / span, kTopWeight * fraction / largest);
  cost_shift_ = static_cast<int>(std::ceil(std::log2(rows_)));

  const auto code_of = [&](const Target& target, double value) {
    return std::clamp((value - codebook.low[target.plane]) / codebook.unit[target.plane], 0.0,
                      kTopCode);
  };
  for (const Target& target : wanted) {
    const double weight = target.weight * codebook.unit[target.plane] * levels_per_cost_ / fraction;
    // Moving towards rest costs weight + relief, and away from it weight - relief.
    const double away = std::floor(weight * (1 - target.stillness) + 1e-6);
    const double relief = std::floor((weight * (1 + target.stillness) - away) / 2 + 1e-6);
    const double centre = std::round(code_of(target, target.centre));
    if (target.stillness != 0 && std::abs(centre - code_of(target, 0)) > 1e-3) {
      throw std::invalid_argument("a codebook must have a code for rest in every rate");
    }
    planes_.push_back({target.plane, static_cast<Level>(away + relief), static_cast<Level>(relief),
                       static_cast<Level>(centre),
                       static_cast<Level>(std::min(target.charge * levels_per_cost_, 4096.0))});
  }
  for (Size row = 0; row < rows_; ++row) {
    double sum = 0;
    for (Size index = 0; index < std::ssize(wanted); ++index) {
      if (std::isnan(wanted[index].values[row])) {
        values_.push_back(0x7fff);
        gaps_.leave_out(index);
        continue;
      }
      const PlaneScaling& plane = planes_[index];
      const double code = code_of(wanted[index], wanted[index].values[row]);
      // A frame's level is cut down by up to 1, so ours is aimed at the middle of that.
      const double exact = code * plane.weight * fraction - 0.5;
      const double level = std::max(0.0, std::round(exact));
      values_.push_back(static_cast<Level>(level));
      sum += level;
      slack_ += std::abs(level - exact) + 0.5 + 0.501 * (plane.weight + plane.relief) * fraction;
      if (plane.relief) {
        // The 2 keeps the cost from falling below zero by rounding, where it would wrap around.
        const double relief = std::abs(code - plane.centre) * plane.relief * fraction;
        sum += std::round(relief) + 2;
        slack_ += std::round(relief) + 2 - relief + 1;
      }
    }
    sums_.push_back(static_cast<Level>(static_cast<std::uint64_t>(sum)));
    gaps_.end_row();
  }
}

std::shared_ptr<Bound> Bound::of(const Pattern<float>& pattern, const Codebook& codebook) {
  codebook.check(pattern.query().raw_features());
  const Size rows = pattern.query().rows();
  const auto* pyramid = dynamic_cast<const Pyramid<float>*>(&pattern);
  if (rows > kMostRows || rows * pattern.longest() > kMostCosts || (pyramid && pyramid->linear())) {
    return nullptr;
  }
  std::shared_ptr<Bound> bound(new Bound(pattern, codebook));
  bound->kept_.resize(rows);
  if (pyramid) {
    for (const Size length : pyramid->lengths()) {
      for (Size row = 0; row < rows; ++row) {
        bound->back_.push_back(length - 1 - pyramid->offset(length, row));
        bound->kept_[row] = std::max(bound->kept_[row], bound->back_.back());
      }
    }
    return bound;
  }
  for (const StepRange<float>& step : dynamic_cast<const Elastic<float>&>(pattern).steps()) {
    const auto level = [&](double penalty) {
      return static_cast<Level>(
          std::min(std::ldexp(penalty * bound->levels_per_cost_, -bound->cost_shift_), 1e3));
    };
    bound->kept_[bound->steps_.size()] = step.most;
    bound->steps_.push_back({step.least, step.usual, step.most, level(step.shorter_penalty),
                             level(step.longer_penalty)});
  }
  return bound;
}

void Bound::lower(const Code* codes, Size first, Size stop, float* bounds) const {
  const BoundKernels& kernel = kernels<BoundKernels>();
  const Size planes = std::ssize(planes_), tile_bytes = stored_planes_ * kCodeFrames;
  // Columns before the first tile cost 0, which keeps the bounds of windows over them valid.
  const Tile<Level> scratch(planes + gaps_.sets(), 0, kCodeFrames / 2),
      costs(rows_, std::ranges::max(kept_), kCodeFrames), least(1, 0, kCodeFrames);
  const CodeScaling scaling{planes_.data(), planes,          shift_,
                            gaps_.sets(),   gaps_.offsets(), gaps_.features()};
  const QueryRows<Level> query{rows_, planes, values_.data(), sums_.data(), gaps_.of_rows()};
  std::vector<Size> offsets(back_.size());
  for (Size at = 0; at < std::ssize(offsets); ++at)
    offsets[at] = at % rows_ * costs.stride() - back_[at];
  // A little more is taken off for the scan's own float32 rounding.
  const double to_distance = mean_factor_ / levels_per_cost_ * (1 - 1e-4);
  const auto factor = static_cast<float>(std::ldexp(to_distance, cost_shift_));
  const auto slack = static_cast<float>(slack_ * to_distance + 2e-5);

  for (Size tile = std::max<Size>(0, first - warm_up_tiles()); tile < stop; ++tile) {
    const Code* const now = codes + tile * tile_bytes;
    kernel.keep_columns(costs.row(), costs.stride(), kept_.data(), rows_);
    const char* next = reinterpret_cast<const char*>(now + tile_bytes);
    kernel.costs(now, {next, tile + 1 < stop ? next + tile_bytes : next}, scaling, query,
                 cost_shift_, scratch.row(), scratch.stride(), costs.row(), costs.stride());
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
