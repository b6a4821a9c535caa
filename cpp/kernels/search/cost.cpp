#include "kernels/search/cost.hpp"

#include "kernels/search/cost_rows.hpp"

namespace poseseek {
namespace {

POSESEEK_INLINE Vec<std::int32_t> tick_of(Vec<float> value, float per_step) {
  using Whole = Vec<std::int32_t>;
  const Whole tick = xsimd::to_int(xsimd::fma(value, Vec<float>(per_step), Vec<float>(kZeroTick)));
  return xsimd::min(xsimd::max(tick, Whole(0)), Whole(kTopTick));
}

// Scales `width` vectors of frames. Without `careful`, gives up at a NaN or an infinity.
template <class T, int width, bool careful, bool rough>
POSESEEK_INLINE bool scale_columns(const T* raw, Size raw_stride, const T* bridge_costs,
                                   const FeatureScaling<T> scaling, const Ticks<T> ticks, T* tile,
                                   Size stride, TileFaults& faults) {
  const Vec<T> zero(0);
  Vec<T> sum[width], motion[width], missing_costs[width];
  typename Vec<T>::batch_bool_type any_missing(false);
  Vec<T> values[width];
  const auto add = [&](Size f) __attribute__((always_inline)) {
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
      sum[v] += values[v] = value;
    }
    if (f < scaling.first_motion) return;
    for (int v = 0; v < width; ++v) motion[v] += xsimd::abs(values[v]);
  };
  for (int v = 0; v < width; ++v) sum[v] = motion[v] = missing_costs[v] = zero;
  if constexpr (rough) {
    const T per_step = 1 / ticks.step;
    for (Size f = 0; f < scaling.features; f += 2) {
      Vec<std::int32_t> pair[width];
      add(f);
      for (int v = 0; v < width; ++v) pair[v] = tick_of(values[v], per_step);
      if (f + 1 < scaling.features) {
        add(f + 1);
        for (int v = 0; v < width; ++v) pair[v] |= tick_of(values[v], per_step) << 16;
      }
      for (int v = 0; v < width; ++v) {
        store(tile + f / 2 * stride + v * kLanes<T>, xsimd::bitwise_cast<T>(pair[v]));
      }
    }
  } else {
    for (Size f = 0; f < scaling.features; ++f) {
      add(f);
      for (int v = 0; v < width; ++v) store(tile + f * stride + v * kLanes<T>, values[v]);
    }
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
    if constexpr (rough) whole_bias[v] -= sum[v] + sum[v] + ticks.slack;
    store_bias(0, v, whole_bias[v], whole_missing_costs[v]);
  }
  if constexpr (careful) {
    faults.missing |= xsimd::any(any_missing);
    faults.infinite |= !finite;
  }
  for (Size bias = 1; finite && bias < scaling.biases; ++bias) {
    for (int v = 0; v < width; ++v) sum[v] = motion[v] = missing_costs[v] = zero;
    for (Size gap = scaling.gap_offsets[bias]; gap < scaling.gap_offsets[bias + 1]; ++gap) {
      add(scaling.gap_features[gap]);
    }
    for (int v = 0; v < width; ++v) {
      store_bias(bias, v,
                 whole_bias[v] + (sum[v] - (missing_costs[v] - motion[v] * scaling.stillness)),
                 whole_missing_costs[v] - missing_costs[v]);
    }
  }
  return finite;
}

template <class T, bool rough>
[[gnu::flatten]] TileFaults scale_tile(const T* raw, Size raw_stride, const T* bridge_costs,
                                       Size count, const FeatureScaling<T>& scaling,
                                       const Ticks<T>& ticks, T* tile, Size stride) {
  TileFaults faults;
  for_vectors<T, kRegisters / 8>(count, [&]<int width>(Size column) {
    const T* extra = bridge_costs ? bridge_costs + column : nullptr;
    const auto attempt = [&]<bool careful>() {
      return scale_columns<T, width, careful, rough>(raw + column, raw_stride, extra, scaling,
                                                     ticks, tile + column, stride, faults);
    };
    if (faults.missing || scaling.expects_gaps || !attempt.template operator()<false>()) {
      attempt.template operator()<true>();
    }
  });
  return faults;
}

template <class T>
TileFaults scale(const T* raw, Size raw_stride, const T* bridge_costs, Size count,
                 const FeatureScaling<T>& scaling, const Ticks<T>& ticks, T* tile, Size stride) {
  const auto chosen = ticks.step > 0 ? scale_tile<T, kHasTicks<T>> : scale_tile<T, false>;
  return chosen(raw, raw_stride, bridge_costs, count, scaling, ticks, tile, stride);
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

// A feature's step s changes a cost by s - 2 (the change of its minimum), which is within |s|. The
// rest of a bias's step comes on top.
template <class T>
[[gnu::flatten]] void greatest_changes(const T* steps, Size stride, Size features, Size biases,
                                       Size count, T* changes) {
  for_vectors<T, 4>(count, [&]<int width>(Size column) {
    const auto step = [&](Size row, int v) {
      return load(steps + row * stride + column + v * kLanes<T>);
    };
    Vec<T> sum[width], size[width];
    for (int v = 0; v < width; ++v) sum[v] = size[v] = Vec<T>(0);
    for (Size f = 0; f < features; ++f) {
      for (int v = 0; v < width; ++v) sum[v] += step(f, v), size[v] += xsimd::abs(step(f, v));
    }
    for (int v = 0; v < width; ++v) {
      Vec<T> rest(0);
      for (Size bias = 0; bias < biases; ++bias)
        rest = xsimd::max(rest, xsimd::abs(step(features + bias, v) - sum[v]));
      store(changes + column + v * kLanes<T>, size[v] + rest);
    }
  });
}

// Covers a tile with block<height, width>(row, column, fetcher).
template <class T>
POSESEEK_INLINE void in_blocks(Size rows, Size count, Lookahead& lookahead, auto block) {
  Fetcher fetcher(lookahead, Fetcher::kMostPace);
  for_vectors<T, kRegisters / 8>(count, [&]<int width>(Size column) {
    for_blocks<5>(rows, [&]<int height>(Size row) {
      block.template operator()<height, width>(row, column, fetcher);
    });
  });
}

[[gnu::noinline, gnu::flatten]] void rough_costs(const QueryRows<float> query,
                                                 const ScaledTile<float> tile, Size count,
                                                 float* costs, Size cost_stride,
                                                 Lookahead& lookahead) {
  in_blocks<float>(query.count, count, lookahead,
                   [&]<int height, int width>(Size row, Size column, Fetcher& fetcher) {
                     rough_block<height, width>(query, row, tile, column, costs, cost_stride,
                                                fetcher);
                   });
}

template <class T>
[[gnu::noinline, gnu::flatten]] void exact_costs(const QueryRows<T> query, const ScaledTile<T> tile,
                                                 Size count, T* costs, Size cost_stride,
                                                 Lookahead& lookahead) {
  in_blocks<T>(query.count, count, lookahead,
               [&]<int height, int width>(Size row, Size column, Fetcher& fetcher) {
                 const auto series = [&](Size tile_row, int v) {
                   return load(tile.values + column + tile_row * tile.stride + v * kLanes<T>);
                 };
                 cost_block<T, height, width>(
                     query, [&](int r) { return row + r; }, series,
                     costs + row * cost_stride + column, cost_stride, fetcher, tile.pace);
               });
}

template <class T>
void costs(const QueryRows<T>& query, const ScaledTile<T>& tile, Size count, T* costs,
           Size cost_stride, Lookahead& lookahead) {
  if constexpr (kHasTicks<T>) {
    if (tile.ticks.step > 0) return rough_costs(query, tile, count, costs, cost_stride, lookahead);
  }
  exact_costs(query, tile, count, costs, cost_stride, lookahead);
}

// `height` rows that have the same fraction.
template <class T, int height>
[[gnu::noinline, gnu::flatten]] void blended_rows(const QueryRows<T>& shared,
                                                  const BlendedRow<T>* rows,
                                                  const ScaledTile<T>& tile, const T* steps,
                                                  Size first, Size count, T* costs,
                                                  Size cost_stride, Lookahead& lookahead) {
  // Copies, which the stores cannot be suspected of changing.
  const QueryRows<T> query = shared;
  const T* const frames = tile.values + first;
  const Size stride = tile.stride;
  const Vec<T> fraction(rows->fraction);
  Fetcher fetcher(lookahead, Fetcher::kMostPace);
  // As many vectors at once as leave registers for their sums.
  constexpr int kMostWidth = kRegisters == 32 ? (height < 6 ? 4 : 2) : (height < 5 ? 2 : 1);
  for_vectors<T, kMostWidth>(count, [&]<int width>(Size column) {
    const auto series = [&](Size tile_row, int v) {
      const Size at = column + tile_row * stride + v * kLanes<T>;
      return load(frames + at) + fraction * load(steps + first + at);
    };
    cost_block<T, height, width>(
        query, [&](int r) { return rows[r].row; }, series, costs + first + column, cost_stride,
        fetcher, tile.pace / 4);
  });
}

template <class T>
void blended_costs(const QueryRows<T>& query, const BlendedRow<T>* rows, Size row_count,
                   const ScaledTile<T>& tile, const T* steps, Size count, T* costs,
                   Size cost_stride, Lookahead& lookahead) {
  static constexpr decltype(&blended_rows<T, 1>) kOfHeight[] = {
      blended_rows<T, 1>, blended_rows<T, 2>, blended_rows<T, 3>, blended_rows<T, 4>,
      blended_rows<T, 5>, blended_rows<T, 6>, blended_rows<T, 7>, blended_rows<T, 8>};
  // A strip of the tile and its steps stays in the first-level cache for all the rows.
  constexpr Size kStrip = 256 / sizeof(T);
  for (Size column = 0; column < count; column += kStrip) {
    for (Size first = 0, height; first < row_count; first += height) {
      for (height = 1; height < 8 && first + height < row_count &&
                       rows[first + height].fraction == rows[first].fraction;)
        ++height;
      kOfHeight[height - 1](query, rows + first, tile, steps, column,
                            smaller(kStrip, count - column), costs + first * cost_stride,
                            cost_stride, lookahead);
    }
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
constexpr CostKernels<T> kTable{scale<T>, steps<T>,         greatest_changes<T>,
                                costs<T>, blended_costs<T>, l1<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(CostKernels, kTable)

}  // namespace poseseek
