#include "kernels/search/cost.hpp"

#include "kernels/search/blocks.hpp"

namespace poseseek {
namespace {

// Scales `width` vectors of frames. Without `careful`, gives up at a NaN or an infinity.
template <class T, int width, bool careful>
POSESEEK_INLINE bool scale_columns(const T* raw, Size raw_stride, const T* surcharge, Size column,
                                   const FeatureScaling<T>& scaling, const ScaledTile<T>& tile,
                                   TileFaults& faults) {
  const Size features = scaling.features, stride = tile.stride;
  const Vec<T> zero(0);
  Vec<T> sum[width], charges[width];
  for (int v = 0; v < width; ++v) {
    sum[v] = zero;
    charges[v] =
        surcharge ? load(surcharge + column + v * kLanes<T>) * scaling.surcharge_weight : zero;
  }
  T* target = tile.data + column;
  typename Vec<T>::batch_bool_type any_missing(false);
  for (Size f = 0; f < features; ++f, target += stride) {
    const T* source = raw + scaling.source[f] * raw_stride + column;
    const Vec<T> centre(scaling.centre[f]), weight(scaling.weight[f]);
    for (int v = 0; v < width; ++v) {
      Vec<T> value = (load(source + v * kLanes<T>) - centre) * weight;
      if constexpr (careful) {
        const auto missing = xsimd::isnan(value);
        const Vec<T> charge = xsimd::select(missing, Vec<T>(scaling.charge[f]), zero);
        any_missing = any_missing | missing;
        value = xsimd::select(missing, zero, value);
        charges[v] += charge;
        if (tile.with_charges) {
          store(target + (features + 1) * stride + v * kLanes<T>, charge);
        }
      }
      sum[v] += value;
      store(target + v * kLanes<T>, value);
    }
  }
  bool finite = true;
  for (int v = 0; v < width; ++v) {
    finite &= xsimd::all(xsimd::abs(sum[v]) < Vec<T>(kInfinity<T>));
    store(target + v * kLanes<T>, sum[v] + charges[v]);
  }
  if constexpr (careful) {
    faults.missing |= xsimd::any(any_missing);
    faults.infinite |= !finite;
  }
  return finite;
}

template <class T>
[[gnu::flatten]] TileFaults scale(const T* raw, Size raw_stride, const T* surcharge, Size count,
                                  const FeatureScaling<T>& scaling, const ScaledTile<T>& tile) {
  TileFaults faults;
  for_vectors<T, 4>(count, [&]<int width>(Size column) {
    if (tile.with_charges || faults.missing ||
        !scale_columns<T, width, false>(raw, raw_stride, surcharge, column, scaling, tile,
                                        faults)) {
      scale_columns<T, width, true>(raw, raw_stride, surcharge, column, scaling, tile, faults);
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

// Sums the doubled minima. On AMD cores minima and additions compete for two pipes, and a fused
// multiply-add runs on the other two. Doubling is exact, so both ways give the same bits.
template <class V>
POSESEEK_INLINE V add_twice(V sum, V value) {
  return kIsa == Isa::sse2 ? sum + value : xsimd::fma(value, V(2), sum);
}
template <class V>
POSESEEK_INLINE V twice(V sum) {
  return kIsa == Isa::sse2 ? sum + sum : sum;
}

// The costs of `height` query rows against `width` vectors of frames, held in registers.
template <class T, int height, int width, bool blended>
POSESEEK_INLINE void cost_block(const QueryRows<T>& query, Size row, const ScaledTile<T>& tile,
                                const Blend<T>& blend, Size column, T* costs, Size cost_stride,
                                Lookahead& lookahead) {
  const Size features = query.features, stride = tile.stride;
  const T* const values = query.values + row * features;
  const T* const frames = tile.data + column;
  const auto series = [&](Size tile_row, int r, int v) {
    const Size at = tile_row * stride + v * kLanes<T>;
    if constexpr (blended) {
      return load(frames + at) + Vec<T>(blend.fractions[row + r]) * load(blend.steps + column + at);
    } else {
      return load(frames + at);
    }
  };
  Vec<T> least[height][width];
  for (int r = 0; r < height; ++r) {
    for (int v = 0; v < width; ++v) least[r][v] = Vec<T>(0);
  }
  const char* next = lookahead.next;
  const char* const end = lookahead.end;
  for (Size f = 0; f < features; ++f) {
    if (next < end) {
      __builtin_prefetch(next, 0, 2);
      __builtin_prefetch(next + 64, 0, 2);
      next += 128;
    }
    Vec<T> value[height];
    for (int r = 0; r < height; ++r) value[r] = Vec<T>(values[r * features + f]);
#pragma GCC unroll 8
    for (int v = 0; v < width; ++v) {
      Vec<T> x = series(f, 0, v);
#pragma GCC unroll 8
      for (int r = 0; r < height; ++r) {
        if (blended && r > 0) x = series(f, r, v);
        least[r][v] = add_twice(least[r][v], xsimd::min(value[r], x));
      }
    }
  }
  lookahead.next = next;
#pragma GCC unroll 8
  for (int r = 0; r < height; ++r) {
    Vec<T> cost[width];
    for (int v = 0; v < width; ++v) {
      cost[v] = (Vec<T>(query.sums[row + r]) + series(features, r, v)) - twice(least[r][v]);
    }
    if (query.gap_offsets) {
      for (Size gap = query.gap_offsets[row + r]; gap < query.gap_offsets[row + r + 1]; ++gap) {
        const Size f = query.gap_features[gap];
        for (int v = 0; v < width; ++v)
          cost[v] -= xsimd::abs(series(f, r, v)) + series(features + 1 + f, r, v);
      }
    }
    for (int v = 0; v < width; ++v) {
      store(costs + (row + r) * cost_stride + column + v * kLanes<T>,
            xsimd::max(cost[v], Vec<T>(0)));
    }
  }
}

template <class T, bool blended>
[[gnu::flatten]] void cost_rows(const QueryRows<T>& query, const ScaledTile<T>& tile,
                                const Blend<T>& blend, Size count, T* costs, Size cost_stride,
                                Lookahead& lookahead) {
  for_vectors<T, kRegisters / 8>(count, [&]<int width>(Size column) {
    for_blocks<4>(query.count, [&]<int height>(Size row) {
      cost_block<T, height, width, blended>(query, row, tile, blend, column, costs, cost_stride,
                                            lookahead);
    });
  });
}

template <class T>
void costs(const QueryRows<T>& query, const ScaledTile<T>& tile, const Blend<T>& blend, Size count,
           T* costs, Size cost_stride, Lookahead& lookahead) {
  (blend.fractions ? cost_rows<T, true> : cost_rows<T, false>)(query, tile, blend, count, costs,
                                                               cost_stride, lookahead);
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
