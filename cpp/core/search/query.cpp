#include "core/search/query.hpp"

#include <cmath>
#include <string>

#include "core/dispatch.hpp"

namespace poseseek {

template <class T>
Query<T>::Query(const Frames<T>& frames, std::span<const double> weights,
                std::span<const double> charges, Size values_per_group)
    : raw_features_(frames.groups * frames.values), charges_gaps_(!charges.empty()) {
  const Size all = raw_features_;
  if (std::ssize(weights) != all || (charges_gaps_ && std::ssize(charges) != all)) {
    throw std::invalid_argument("expected a weight and a charge for each of the query's features");
  }
  std::vector<const T*> series;
  double present_weight = 0;
  for (Size feature = 0; feature < all; ++feature) {
    if (!(weights[feature] > 0)) continue;
    const T* values = frames.data + feature / frames.values * frames.group_stride +
                      feature % frames.values * frames.value_stride;
    double sum = 0, present = 0;
    for (Size row = 0; row < frames.count; ++row) {
      const T value = values[row * frames.frame_stride];
      if (std::isinf(value)) {
        throw std::invalid_argument("the query has an infinite value in frame " +
                                    std::to_string(row));
      }
      if (std::isnan(value)) continue;
      sum += value;
      ++present;
    }
    if (present == 0) continue;
    series.push_back(values);
    source_.push_back(feature);
    centre_.push_back(static_cast<T>(sum / present));
    weight_.push_back(static_cast<T>(weights[feature]));
    charge_.push_back(static_cast<T>(charges_gaps_ ? charges[feature] * weights[feature] : 0));
    present_weight += present * weights[feature];
  }
  if (series.empty()) {
    throw std::invalid_argument("the query is wholly missing: it has no value to compare");
  }
  mean_factor_ = static_cast<T>(static_cast<double>(values_per_group) / present_weight);

  values_.resize(frames.count * features());
  sums_.resize(frames.count);
  gap_offsets_.resize(frames.count + 1);
  for (Size row = 0; row < frames.count; ++row) {
    T sum = 0;
    for (Size f = 0; f < features(); ++f) {
      const T value = (series[f][row * frames.frame_stride] - centre_[f]) * weight_[f];
      if (std::isnan(value)) {
        gap_features_.push_back(f);
      } else {
        sum += values_[row * features() + f] = value;
      }
    }
    if (!std::isfinite(sum)) throw std::invalid_argument("the query's values are too large to add");
    sums_[row] = sum;
    gap_offsets_[row + 1] = std::ssize(gap_features_);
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
void CostTile<T>::load(const RawTile<T>& raw) {
  count_ = raw.count;
  const TileFaults faults =
      kernels_.scale(raw.values, raw.stride, raw.surcharge, count_, query_.scaling(), scaled());
  if (faults.infinite) throw std::overflow_error("a value is infinite or too large to add");
  if (faults.missing && !query_.charges_gaps()) throw UnchargedGap();
  if (blended_) kernels_.steps(values_.row(), values_.stride(), tile_rows(), count_, steps_.row());
}

template <class T>
void CostTile<T>::costs(Size first, Size rows, const T* fractions, T* costs, Size stride,
                        Lookahead& lookahead) const {
  kernels_.costs(query_.block(first, rows), scaled(),
                 {fractions, blended_ ? steps_.row() : nullptr}, count_, costs, stride, lookahead);
}

template class Query<float>;
template class Query<double>;
template class CostTile<float>;
template class CostTile<double>;

}  // namespace poseseek
