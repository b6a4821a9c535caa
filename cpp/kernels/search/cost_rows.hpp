// The inner loop of the cost tile (cost.hpp), for floating-point values and for 16-bit levels.
#pragma once

#include "kernels/search/blocks.hpp"
#include "kernels/search/cost.hpp"

namespace poseseek {
namespace {

template <class V>
constexpr bool kFused = kIsa != Isa::sse2 && std::is_floating_point_v<typename V::value_type>;

template <class V>
struct Extremes {
  V least, most;
};

// Levels are below 2^15 and are compared as signed numbers, which SSE2 does in one instruction.
template <class V>
POSESEEK_INLINE Extremes<V> least_and_most(V a, V b) {
  if constexpr (std::is_same_v<V, Vec<std::uint16_t>>) {
    const auto [least, most] =
        least_and_most(xsimd::bitwise_cast<std::int16_t>(a), xsimd::bitwise_cast<std::int16_t>(b));
    return {xsimd::bitwise_cast<std::uint16_t>(least), xsimd::bitwise_cast<std::uint16_t>(most)};
  } else {
    return {xsimd::min(a, b), xsimd::max(a, b)};
  }
}

// Sums the doubled minima. On AMD cores minima and additions compete for two pipes, and a fused
// multiply-add runs on the other two. Doubling is exact, so both ways give the same bits.
template <class V>
POSESEEK_INLINE V add_twice(V sum, V value) {
  if constexpr (kFused<V>) return xsimd::fma(value, V(2), sum);
  return accumulated(sum, value);
}
template <class V>
POSESEEK_INLINE V twice(V sum) {
  return kFused<V> ? sum : sum + sum;
}

// The costs of `height` query rows against `width` vectors of frames, held in registers.
template <class T, int height, int width, bool blended>
POSESEEK_INLINE void cost_block(const QueryRows<T>& query, Size row, const ScaledTile<T>& tile,
                                Size column, T* costs, Size cost_stride, Lookahead& lookahead,
                                auto finish) {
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
        least[r][v] = add_twice(least[r][v], least_and_most(value[r], x).least);
      }
    }
  }
  lookahead.next = next;
#pragma GCC unroll 8
  for (int r = 0; r < height; ++r) {
    const Size bias = features + query.biases[row + r];
    for (int v = 0; v < width; ++v) {
      const Vec<T> cost = (Vec<T>(query.sums[row + r]) + series(bias, r, v)) - twice(least[r][v]);
      store(costs + (row + r) * cost_stride + column + v * kLanes<T>, finish(cost));
    }
  }
}

template <class T, bool blended>
POSESEEK_INLINE void cost_rows(const QueryRows<T>& query, const ScaledTile<T>& tile, Size count,
                               T* costs, Size cost_stride, Lookahead& lookahead, auto finish) {
  for_vectors<T, kRegisters / 8>(count, [&]<int width>(Size column) {
    for_blocks<kRegisters == 32 ? 5 : 4>(query.count, [&]<int height>(Size row) {
      cost_block<T, height, width, blended>(query, row, tile, column, costs, cost_stride, lookahead,
                                            finish);
    });
  });
}

}  // namespace
}  // namespace poseseek
