#include "core/search/evidence.hpp"

#include <cmath>

namespace poseseek {
namespace {

bool shows_somebody(const RawTile<float>& raw, const FeatureScaling<float>& read, Size column) {
  for (Size f = 0; f < read.features; ++f) {
    if (!std::isnan(raw.values[read.source[f] * raw.stride + column])) return true;
  }
  return false;
}

}  // namespace

Variation variation_of(const Query<float>& query) {
  // The values are already centred and multiplied by their weights. A missing one is infinite.
  const FeatureScaling<float> scaling = query.scaling();
  const Size features = query.features();
  const float* const values = query.block(0, query.rows()).values;
  Variation total;
  double weights = 0, squared_weights = 0;
  for (Size f = 0; f < features; ++f) {
    double absolute = 0, squares = 0, previous = INFINITY;
    for (Size row = 0; row < query.rows(); ++row) {
      const double value = values[row * features + f];
      if (!std::isinf(value)) {
        absolute += std::abs(value);
        squares += value * value;
        if (!std::isinf(previous)) total.path += std::abs(value - previous);
      }
      previous = value;
    }
    (f < scaling.first_motion ? total.pose : total.rates) += absolute;
    const double weight = scaling.weight[f];
    weights += weight;
    squared_weights += weight * weight;
    if (squares > 0) total.spread += squares / weight;
  }
  const double factor = query.mean_factor();
  return {total.pose * factor, total.rates * factor, std::sqrt(total.spread * factor),
          total.path * factor * static_cast<double>(query.rows()),
          weights * weights / squared_weights};
}

void Evidence::Moments::add(const float* values, Size size, Size stride, float centre,
                            float weight) {
  float own_sum = 0, own_squares = 0;
  Size own_count = 0;
  for (Size at = 0; at < size; ++at) {
    const float value = (values[at * stride] - centre) * weight;
    if (!std::isfinite(value)) continue;
    ++own_count;
    own_sum += value;
    own_squares += value * value;
  }
  count += static_cast<float>(own_count);
  sum += own_sum;
  squares += own_squares;
}

float Evidence::Moments::deviation() const {
  return std::sqrt(std::max(squares / count - mean() * mean(), 0.0f));
}

Evidence::Evidence(std::shared_ptr<const Descriptor> descriptor,
                   std::shared_ptr<const Pattern<float>> pattern)
    : descriptor_(std::move(descriptor)),
      pattern_(std::move(pattern)),
      describer_(descriptor_->describer()),
      scan_(pattern_->scan()) {}

DistanceSums Evidence::distance_sums(std::span<const Joints> clips, double near,
                                     Execution& execution) {
  const FeatureScaling<float> read = pattern_->query().scaling();
  DistanceSums total;
  for (const Joints& clip : clips) {
    descriptor_->check(clip, pattern_->query().raw_features());
    scan_->restart(false);
    for_tiles(0, frame_count(clip), 0, [&](Size frame, Size count) {
      if (frame > 0) execution.checkpoint();
      const RawTile<float> raw = describer_->describe(clip, frame, count);
      Lookahead none;
      std::array<float, kTileFrames> least;
      least.fill(INFINITY);
      for (const WindowRow<float>& row : scan_->advance(raw, none)) {
        for (Size at = 0; at < count; ++at) least[at] = std::min(least[at], row.distance[at]);
      }
      for (Size at = 0; at < count; ++at) {
        if (std::isinf(least[at]) || !shows_somebody(raw, read, at)) continue;
        total.sum += least[at];
        total.squares += least[at] * least[at];
        total.near += least[at] < near;
        ++total.windows;
      }
    });
  }
  return total;
}

Differences Evidence::differences(const Joints& joints, Size start, Size stop,
                                  Execution& execution) {
  const Query<float>& query = pattern_->query();
  descriptor_->check(joints, query.raw_features());
  if (start < 0 || stop < start || stop > frame_count(joints)) {
    throw std::invalid_argument("a window must lie within its recording");
  }
  const FeatureScaling<float> scaling = query.scaling();
  const Size features = query.features();
  for (Size f = std::ssize(query_); f < features; ++f) {
    query_.emplace_back().add(query.block(0, 1).values + f, query.rows(), features, 0, 1);
  }
  window_.assign(features, {});
  for_tiles(start, stop, 0, [&](Size frame, Size count) {
    if (frame > start) execution.checkpoint();
    const RawTile<float> raw = describer_->describe(joints, frame, count);
    for (Size f = 0; f < features; ++f) {
      // The query has no rates at its ends, so the window's are left out too.
      const Size margin = f < scaling.first_motion ? 0 : descriptor_->context();
      const Size first = std::clamp<Size>(start + margin - frame, 0, count);
      window_[f].add(raw.values + scaling.source[f] * raw.stride + first,
                     std::min(stop - margin - frame, count) - first, 1, scaling.centre[f],
                     scaling.weight[f]);
    }
  });
  Differences total{};
  for (Size f = 0; f < features; ++f) {
    if (window_[f].count == 0 || !(scaling.weight[f] > 0)) continue;
    const double share = query.mean_factor() * query_[f].count;
    const double mean = window_[f].mean() - query_[f].mean();
    const double deviation = window_[f].deviation() - query_[f].deviation();
    double* const own = &total[f < scaling.first_motion ? 0 : total.size() / 2];
    own[0] += share * std::abs(mean);
    own[1] += share * mean * mean / scaling.weight[f];
    own[2] += share * std::abs(deviation);
    own[3] += share * deviation * deviation / scaling.weight[f];
    own[4] += share * deviation;
  }
  for (const std::size_t at : {1, 3, 6, 8}) total[at] = std::sqrt(total[at]);
  return total;
}

}  // namespace poseseek
