#include "core/search/evidence.hpp"

#include <bit>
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

void Evidence::Moments::add(const float* values, const float* centres, const float* weights,
                            Size features) {
  // The compiler vectorises this loop, as it masks bits in place of a branch.
  float *__restrict count = counts.data(), *__restrict sum = sums.data(), *__restrict square = squares.data();
  for (Size f = 0; f < features; ++f) {
    const float scaled = (values[f] - centres[f]) * weights[f];
    const int is_finite = scaled - scaled == 0;
    const auto value = std::bit_cast<float>(std::bit_cast<int>(scaled) & -is_finite);
    count[f] += static_cast<float>(is_finite);
    sum[f] += value;
    square[f] += value * value;
  }
}

void Evidence::Moments::add(const Moments& other) {
  for (const auto list : {&Moments::counts, &Moments::sums, &Moments::squares}) {
    std::ranges::transform(this->*list, other.*list, (this->*list).begin(), std::plus());
  }
}

float Evidence::Moments::deviation(Size feature) const {
  return std::sqrt(
      std::max(squares[feature] / counts[feature] - mean(feature) * mean(feature), 0.0f));
}

Evidence::Evidence(std::shared_ptr<const Descriptor> descriptor,
                   std::shared_ptr<const Pattern<float>> pattern)
    : descriptor_(std::move(descriptor)),
      pattern_(std::move(pattern)),
      describer_(descriptor_->describer()),
      scan_(pattern_->scan()),
      of_query_(pattern_->query().features()),
      centres_(pattern_->query().raw_features()),
      weights_(centres_.size()) {
  const Query<float>& query = pattern_->query();
  const FeatureScaling<float> scaling = query.scaling();
  const std::vector<float> zeros(query.features()), ones(query.features(), 1);
  for (Size row = 0; row < query.rows(); ++row) {
    of_query_.add(query.block(row, 1).values, zeros.data(), ones.data(), query.features());
  }
  for (Size f = 0; f < query.features(); ++f) {
    centres_[scaling.source[f]] = scaling.centre[f];
    weights_[scaling.source[f]] = scaling.weight[f];
  }
}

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

Evidence::Moments Evidence::window_moments(const Joints& joints, Size start, Size stop,
                                           Execution& execution) {
  const FeatureScaling<float> scaling = pattern_->query().scaling();
  const Size features = descriptor_->features(), margin = descriptor_->context();
  const Size of_pose =
      scaling.first_motion < scaling.features ? scaling.source[scaling.first_motion] : features;
  Moments total(features);
  for_tiles(start, stop, 0, [&](Size first, Size count) {
    if (first > start) execution.checkpoint();
    const RawTile<float> raw = describer_->describe(joints, first, count);
    frames_.resize(std::max(std::ssize(frames_), count * features));
    kernels<LayoutKernels<float>>().from_tile(raw.values, raw.stride, features, count,
                                              frames_.data());
    Moments own(features);  // a long window would lose precision in one running sum
    for (Size frame = first; frame < first + count; ++frame) {
      // The query has no rates at its ends, so the window's are left out too.
      const bool has_rates = start + margin <= frame && frame < stop - margin;
      own.add(&frames_[(frame - first) * features], centres_.data(), weights_.data(),
              has_rates ? features : of_pose);
    }
    total.add(own);
  });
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
  const Moments window = window_moments(joints, start, stop, execution);
  Differences total{};
  for (Size f = 0; f < query.features(); ++f) {
    const Size source = scaling.source[f];
    if (window.counts[source] == 0 || !(scaling.weight[f] > 0)) continue;
    const double share = query.mean_factor() * of_query_.counts[f];
    const double mean = window.mean(source) - of_query_.mean(f);
    const double deviation = window.deviation(source) - of_query_.deviation(f);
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
