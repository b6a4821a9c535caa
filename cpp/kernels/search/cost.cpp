#include "kernels/search/cost.hpp"

#include "kernels/search/cost_rows.hpp"

namespace poseseek {
namespace {

// Scales `width` vectors of frames. Without `careful`, gives up at a NaN or an infinity.
template <class T, int width, bool careful>
POSESEEK_INLINE bool scale_columns(const T* raw, Size raw_stride, const T* bridge_costs,
                                   const FeatureScaling<T> scaling, T* tile, Size stride,
                                   TileFaults& faults) {
  const Vec<T> zero(0);
  Vec<T> sum[width], motion[width], missing_costs[width];
  typename Vec<T>::batch_bool_type any_missing(false);
  const auto add = [&]<bool moving, bool keep>(Size f) __attribute__((always_inline)) {
    const T* source = raw + scaling.source[f] * raw_stride;
    const Vec<T> centre(scaling.centre[f]), weight(scaling.weight[f]);
    for (int v = 0; v < width; ++v) {
      Vec<T> value = (load(source + v * kLanes<T>) - centre) * weight;
      if constexpr (careful) {
        const auto missing = xsimd::isnan(value);
        any_missing = any_missing | missing;
        value = xsimd::select(missing, zero, value);
        missing_costs[v] += xsimd::select(missing, Vec<T>(scaling.missing_cost[f]), zero);
      }
      sum[v] += value;
      if constexpr (moving) motion[v] += xsimd::abs(value);
      if constexpr (keep) store(tile + f * stride + v * kLanes<T>, value);
    }
  };
  for (int v = 0; v < width; ++v) sum[v] = motion[v] = missing_costs[v] = zero;
  for (Size f = 0; f < scaling.first_motion; ++f) add.template operator()<false, true>(f);
  for (Size f = scaling.first_motion; f < scaling.features; ++f) {
    add.template operator()<true, true>(f);
  }
  T* const whole = tile + scaling.features * stride;
  bool finite = true;
  Vec<T> whole_bias[width], whole_missing_costs[width];
  const auto store_bias = [&](Size bias, int v, Vec<T> value,
                              Vec<T> missing_total) __attribute__((always_inline)) {
    if constexpr (careful)
      value += xsimd::max(missing_total - scaling.tolerated[bias], zero) * scaling.absence;
    store(whole + bias * stride + v * kLanes<T>, value);
  };
  for (int v = 0; v < width; ++v) {
    finite &= xsimd::all(xsimd::abs(sum[v]) < Vec<T>(kInfinity<T>));
    whole_missing_costs[v] = missing_costs[v];
    if (bridge_costs)
      missing_costs[v] += load(bridge_costs + v * kLanes<T>) * scaling.bridge_cost_weight;
    whole_bias[v] = sum[v] + (missing_costs[v] - motion[v] * scaling.stillness);
    store_bias(0, v, whole_bias[v], whole_missing_costs[v]);
  }
  if constexpr (careful) {
    faults.missing |= xsimd::any(any_missing);
    faults.infinite |= !finite;
  }
  for (Size bias = 1; finite && bias < scaling.biases; ++bias) {
    for (int v = 0; v < width; ++v) sum[v] = motion[v] = missing_costs[v] = zero;
    for (Size gap = scaling.gap_offsets[bias]; gap < scaling.gap_offsets[bias + 1]; ++gap) {
      const Size f = scaling.gap_features[gap];
      f < scaling.first_motion ? add.template operator()<false, false>(f)
                               : add.template operator()<true, false>(f);
    }
    for (int v = 0; v < width; ++v) {
      store_bias(bias, v,
                 whole_bias[v] + (sum[v] - (missing_costs[v] - motion[v] * scaling.stillness)),
                 whole_missing_costs[v] - missing_costs[v]);
    }
  }
  return finite;
}

template <class T>
[[gnu::flatten]] TileFaults scale(const T* raw, Size raw_stride, const T* bridge_costs, Size count,
                                  const FeatureScaling<T>& scaling, T* tile, Size stride) {
  TileFaults faults;
  for_vectors<T, kRegisters / 8>(count, [&]<int width>(Size column) {
    const T* extra = bridge_costs ? bridge_costs + column : nullptr;
    if (faults.missing || !scale_columns<T, width, false>(raw + column, raw_stride, extra, scaling,
                                                          tile + column, stride, faults)) {
      scale_columns<T, width, true>(raw + column, raw_stride, extra, scaling, tile + column, stride,
                                    faults);
    }
  });
  return faults;
}

template <class T>
void steps(T* tile, Size stride, Size rows, Size count, T* steps) {
  for (Size row = 0; row < rows; ++row, tile += stride, steps += stride) {
    for (Size column = 0; column < count; column += kLanes<T>) {
      store(steps + column, load(tile + column - 1) - load(tile + column));
    }
    tile[-1] = tile[count - 1];
  }
}

template <class T>
[[gnu::flatten]] void costs(const QueryRows<T>& query, const ScaledTile<T>& tile, Size count,
                            T* costs, Size cost_stride, Lookahead& lookahead) {
  if (tile.fractions) {
    cost_rows<T, true>(query, tile, count, costs, cost_stride, lookahead);
  } else {
    cost_rows<T, false>(query, tile, count, costs, cost_stride, lookahead);
  }
}

template <class T>
double l1(const T* a, const T* b, Size count) {
  constexpr Size step = 4 * kLanes<T>;
  double total = 0;
  Size at = 0;
  while (at + step <= count) {
    // Short runs, so that float32 sums stay accurate.
    Vec<T> sums[4] = {Vec<T>(0), Vec<T>(0), Vec<T>(0), Vec<T>(0)};
    for (int run = 0; run < 32 && at + step <= count; ++run) {
      for (Vec<T>& sum : sums) {
        sum += xsimd::abs(load(a + at) - load(b + at));
        at += kLanes<T>;
      }
    }
    total += xsimd::reduce_add((sums[0] + sums[1]) + (sums[2] + sums[3]));
  }
  for (; at < count; ++at) total += __builtin_fabs(a[at] - b[at]);
  return total;
}

template <class T>
constexpr CostKernels<T> kTable{scale<T>, steps<T>, costs<T>, l1<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(CostKernels, kTable)

}  // namespace poseseek
