#include "core/search/query.hpp"

#include <cmath>
#include <numeric>
#include <string>

#include "core/dispatch.hpp"
#include "core/search/poses.hpp"

namespace poseseek {

namespace {

template <class T>
std::vector<Size> feature_offsets(const Frames<T>& frames) {
  std::vector<Size> offsets;
  offsets.reserve(frames.groups * frames.values);
  for (Size group = 0; group < frames.groups; ++group) {
    for (Size value = 0; value < frames.values; ++value) {
      offsets.push_back(group * frames.group_stride + value * frames.value_stride);
    }
  }
  return offsets;
}

// For each feature, a sum over the values that are there, and their count.
struct Tallies {
  std::vector<double> sums, counts;

  double mean(Size feature) const { return sums[feature] / counts[feature]; }
};

// Sums measure(value, feature), which must be NaN for a missing value.
template <class T, class Measure>
Tallies tally(const Frames<T>& frames, Measure measure) {
  const Size features = frames.groups * frames.values;
  Tallies found{std::vector<double>(features), std::vector<double>(features)};
  double* __restrict sums = found.sums.data(), * __restrict counts = found.counts.data();
  std::vector<T> packed(frames.dense() ? 0 : features);
  for (Size row = 0; row < frames.count; ++row) {
    const T* values = frames.dense() ? frames.data + row * frames.frame_stride : packed.data();
    if (T* next = packed.data(); !frames.dense())
      for_values(frames, row, [&](T value) { *next++ = value; });
    // Without a branch or an early exit, the compiler vectorises these loops.
    int has_infinity = 0;
    for (Size f = 0; f < features; ++f) has_infinity |= std::abs(values[f]) == INFINITY;
    if (has_infinity) {
      throw std::invalid_argument("the query has an infinite value in frame " +
                                  std::to_string(row));
    }
    for (Size f = 0; f < features; ++f) {
      const double measured = measure(values[f], f);
      const double term = measured == measured ? measured : 0.0,
                   count = measured == measured ? 1.0 : 0.0;
      sums[f] += term;
      counts[f] += count;
    }
  }
  return found;
}

constexpr auto kValue = [](double value, Size) { return value; };

}  // namespace

std::vector<double> mean_deviations(const Frames<float>& frames, Size first_motion) {
  const Tallies values = tally(frames, kValue);
  std::vector<double> centres(values.sums.size()), means;
  for (Size f = 0; f < std::min(first_motion, std::ssize(centres)); ++f)
    centres[f] = values.mean(f);
  const Tallies deviations =
      tally(frames, [&](double value, Size f) { return std::abs(value - centres[f]); });
  for (Size f = 0; f < std::ssize(centres); ++f) means.push_back(deviations.mean(f));
  return means;
}

template <class T>
Query<T>::Query(const Frames<T>& frames, const Weighting& weighting)
    : stillness_(static_cast<T>(weighting.stillness)),
      absence_(static_cast<T>(weighting.absence)),
      least_distance_(weighting.lacking.distance),
      raw_features_(frames.groups * frames.values),
      allows_gaps_(!weighting.missing_costs.empty()) {
  if (std::ssize(weighting.weights) != raw_features_ ||
      (allows_gaps_ && std::ssize(weighting.missing_costs) != raw_features_)) {
    throw std::invalid_argument("expected a weight and a missing cost for each feature");
  }
  if (!(weighting.lacking.share >= 0 && weighting.lacking.share < 1 && least_distance_ >= 0)) {
    throw std::invalid_argument("what is lacking must have a share below 1, and a distance");
  }
  const Tallies tallies = tally(frames, kValue);
  std::vector<Size> offsets = feature_offsets(frames);
  double present_weight = 0;
  for (Size f = 0; f < raw_features_; ++f) {
    const double weight = weighting.weights[f];
    if (!(weight > 0) || tallies.counts[f] == 0) continue;
    offsets[features()] = offsets[f];
    source_.push_back(f);
    if (f < weighting.first_motion) first_motion_ = features();
    centre_.push_back(static_cast<T>(f < weighting.first_motion ? tallies.mean(f) : 0));
    weight_.push_back(static_cast<T>(weight));
    missing_cost_.push_back(static_cast<T>(allows_gaps_ ? weighting.missing_costs[f] * weight : 0));
    present_weight += tallies.counts[f] * weight;
  }
  if (source_.empty()) {
    throw std::invalid_argument("the query is wholly missing: it has no value to compare");
  }
  mean_factor_ = static_cast<T>(static_cast<double>(weighting.values_per_group) *
                                (1 - weighting.lacking.share) / present_weight);
  // A sum of ticks overflows only if the features exceed the query's by 2 on average, and the
  // ticks of each feature reach at least 4 from its centre.
  tick_step_ = std::max(std::accumulate(weight_.begin(), weight_.end(), T(0)),
                        8 * std::ranges::max(weight_)) /
               (kTopTick + 1);
  values_.resize(frames.count * features());
  for (Size row = 0; row < frames.count; ++row) {
    add_row(frames.data + row * frames.frame_stride, offsets);
  }
  const double all_missing_costs = std::accumulate(missing_cost_.begin(), missing_cost_.end(), 0.0);
  for (Size set = 0; set < gaps_.sets(); ++set) {
    double left_out = 0;
    for (Size gap = gaps_.offsets()[set]; gap < gaps_.offsets()[set + 1]; ++gap)
      left_out += missing_cost_[gaps_.features()[gap]];
    tolerated_.push_back(static_cast<T>((all_missing_costs - left_out) * weighting.tolerated +
                                        1e-4 * all_missing_costs));
  }
  if (bias_rows() > 1 || stillness_ != 0) {
    for (T& sum : sums_) sum -= static_cast<T>(weighting.slack) * scaling().bridge_cost_weight;
  }
  for (T& sum : sums_) sum += static_cast<T>(least_distance_) * scaling().bridge_cost_weight;
}

template <class T>
void Query<T>::add_row(const T* frame, std::span<const Size> offsets) {
  T* const values = &values_[rows() * features()];
  T sum = 0, motion = 0;
  for (Size f = 0; f < features(); ++f) {
    values[f] = (frame[offsets[f]] - centre_[f]) * weight_[f];
    if (std::isnan(values[f])) {
      values[f] = std::numeric_limits<T>::infinity();
      gaps_.leave_out(f);
      continue;
    }
    sum += values[f];
    if (f >= first_motion_) motion += std::abs(values[f]);
  }
  if (!std::isfinite(sum)) throw std::invalid_argument("the query's values are too large to add");
  sums_.push_back(sum + motion * stillness_);
  gaps_.end_row();
}

template <class T>
std::vector<std::uint32_t> Query<T>::pairs_of_ticks() const {
  const Size pairs = ceil_div(features(), 2);
  std::vector<std::uint32_t> ticks(rows() * pairs);
  for (Size row = 0; row < rows(); ++row) {
    for (Size f = 0; f < features(); ++f) {
      // Truncating this rounds up, with a little to spare for the error in the series' ticks.
      const double tick = kZeroTick + 1.02 + double{values_[row * features() + f]} / tick_step_;
      ticks[row * pairs + f / 2] |=
          static_cast<std::uint32_t>(std::clamp<double>(tick, 0, kTopTick)) << f % 2 * 16;
    }
  }
  return ticks;
}

template <class T>
void Query<T>::itemise(Size row, const T* frame, T* shares) const {
  std::fill_n(shares, raw_features_, T(0));
  for (Size f = 0; f < features(); ++f) {
    const T ours = values_[row * features() + f];
    if (std::isinf(ours)) continue;
    const bool missing = std::isnan(frame[source_[f]]);
    const T theirs = missing ? 0 : (frame[source_[f]] - centre_[f]) * weight_[f];
    const T slower = f < first_motion_ ? 0 : std::abs(ours) - std::abs(theirs);
    shares[source_[f]] = mean_factor_ * (std::abs(ours - theirs) + stillness_ * slower +
                                         (missing ? missing_cost_[f] : 0));
  }
}

template <class T>
CostTile<T>::CostTile(const Query<T>& query, bool blended)
    : kernels_(kernels<CostKernels<T>>()),
      query_(query),
      blended_(blended),
      values_(tile_rows(), 1),
      steps_(blended ? tile_rows() : 0, 1) {}

template <class T>
void CostTile<T>::load(const RawTile<T>& raw, Lookahead& lookahead, bool rough) {
  Size turns = query_.features();
  ticks_ = {};
  if (rough && !blended_ && std::is_same_v<T, float> && std::isnormal(query_.tick_step())) {
    if (query_ticks_.empty()) query_ticks_ = query_.pairs_of_ticks();
    // Two sums of n values of at most 16 times their weights, doubled, err by n / 4 steps at most.
    const T slack = static_cast<T>(query_.features() / 4 + 5) * query_.tick_step();
    ticks_ = {query_.tick_step(), slack, query_ticks_.data()};
    turns = ceil_div(turns, 2);
  }
  // The kernels take about 5 rows and 256 bytes of frames at a turn.
  turns *= ceil_div(query_.rows(), 5) * ceil_div(raw.count * sizeof(T), 256);
  pace_ = std::clamp<Size>(lookahead.bytes_left() / (turns + 1) + 2, 2, Fetcher::kMostPace);
  count_ = raw.count;
  FeatureScaling<T> scaling = query_.scaling();
  scaling.expects_gaps = had_gaps_;
  const TileFaults faults = kernels_.scale(raw.values, raw.stride, raw.bridge_costs, count_,
                                           scaling, ticks_, values_.row(), values_.stride());
  had_gaps_ = faults.missing;
  if (faults.infinite) throw std::overflow_error("a value is infinite or too large to add");
  if (faults.missing && !query_.allows_gaps()) throw GapWithoutCost();
  if (blended_) kernels_.steps(values_.row(), values_.stride(), tile_rows(), count_, steps_.row());
}

template <class T>
void CostTile<T>::costs(Size first, Size rows, T* costs, Size stride, Lookahead& lookahead) const {
  ScaledTile<T> tile{values_.row(), values_.stride(), ticks_, pace_};
  if (ticks_.query) tile.ticks.query += first * ceil_div(query_.features(), 2);
  kernels_.costs(query_.block(first, rows), tile, count_, costs, stride, lookahead);
}

template <class T>
void CostTile<T>::costs(std::span<const BlendedRow<T>> rows, T* costs, Size stride,
                        Lookahead& lookahead) const {
  kernels_.blended_costs(query_.block(0, query_.rows()), rows.data(), std::ssize(rows),
                         {values_.row(), values_.stride(), {}, pace_}, steps_.row(), count_, costs,
                         stride, lookahead);
}

template class Query<float>;
template class Query<double>;
template class CostTile<float>;
template class CostTile<double>;

}  // namespace poseseek
