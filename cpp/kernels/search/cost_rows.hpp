// The inner loop of the cost tile (cost.hpp).
#pragma once

#include "kernels/search/blocks.hpp"
#include "kernels/search/cost.hpp"

namespace poseseek {
namespace {

constexpr bool kFused = kIsa != Isa::sse2;

// Sums the doubled minima. On AMD cores minima and additions compete for two pipes, and a fused
// multiply-add runs on the other two. Doubling is exact, so both ways give the same bits.
template <class V>
POSESEEK_INLINE V add_twice(V sum, V value) {
  return kFused ? xsimd::fma(value, V(2), sum) : sum + value;
}
template <class V>
POSESEEK_INLINE V twice(V sum) {
  return kFused ? sum : sum + sum;
}

// The costs of `height` query rows against `width` vectors of frames, held in registers.
template <class T, int height, int width, bool blended>
POSESEEK_INLINE void cost_block(const QueryRows<T>& query, Size row, const ScaledTile<T>& tile,
                                Size column, T* costs, Size cost_stride, Lookahead& lookahead) {
  const Size features = query.features, stride = tile.stride;
  const T* const values = query.values + row * features;
  const T* const frames = tile.values + column;
  const auto series = [&](Size tile_row, int r, int v) {
    const Size at = tile_row * stride + v * kLanes<T>;
    if constexpr (blended) {
      return load(frames + at) + Vec<T>(tile.fractions[row + r]) * load(tile.steps + column + at);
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
  const Size pace = lookahead.pace;
  for (Size f = 0; f < features; ++f) {
    if (next < end) {
      __builtin_prefetch(next, 0, 2);
      __builtin_prefetch(next + pace / 2, 0, 2);
      next += pace;
    }
    Vec<T> value[height];
    for (int r = 0; r < height; ++r) value[r] = Vec<T>(values[r * features + f]);
#pragma GCC unroll 8
    for (int v = 0; v < width; ++v) {
      Vec<T> x = pinned(series(f, 0, v));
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
    const Size bias = features + query.biases[row + r];
    for (int v = 0; v < width; ++v) {
      const Vec<T> cost = (Vec<T>(query.sums[row + r]) + series(bias, r, v)) - twice(least[r][v]);
      store(costs + (row + r) * cost_stride + column + v * kLanes<T>, xsimd::max(cost, Vec<T>(0)));
    }
  }
}

template <class T, bool blended>
POSESEEK_INLINE void cost_rows(const QueryRows<T>& query, const ScaledTile<T>& tile, Size count,
                               T* costs, Size cost_stride, Lookahead& lookahead) {
  for_vectors<T, kRegisters / 8>(count, [&]<int width>(Size column) {
    for_blocks<kRegisters == 32 ? 5 : 4>(query.count, [&]<int height>(Size row) {
      cost_block<T, height, width, blended>(query, row, tile, column, costs, cost_stride,
                                            lookahead);
    });
  });
}

}  // namespace
}  // namespace poseseek
