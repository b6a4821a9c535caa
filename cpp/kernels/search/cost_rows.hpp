// The inner loop of the cost tile (cost.hpp).
#pragma once

#include "kernels/search/blocks.hpp"
#include "kernels/search/cost.hpp"

namespace poseseek {
namespace {

constexpr bool kFused = kIsa != Isa::sse2;
template <class T>
constexpr bool kHasTicks = std::is_same_v<T, float>;

// Calls body(index) up to `count`. The fetcher's turns are taken several at a time, which keeps
// them out of the inner loop. `pace` is as in ScaledTile, and the fetcher has the greatest pace.
POSESEEK_INLINE void fetching_loop(Size count, Fetcher& fetcher, Size pace, auto body) {
  constexpr Size kChunk = 16;
  for (Size first = 0; first < count; first += kChunk) {
    const Size stop = smaller(first + kChunk, count);
    for (Size due = pace * (stop - first); due > 0; due -= Fetcher::kMostPace) fetcher.turn();
    for (Size index = first; index < stop; ++index) body(index);
  }
}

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
// row_at(r) gives a query row, and series(tile row, v) a vector of frames.
template <class T, int height, int width>
POSESEEK_INLINE void cost_block(const QueryRows<T>& query, auto row_at, auto series, T* costs,
                                Size cost_stride, Fetcher& fetcher, Size pace) {
  const Size features = query.features;
  const T* values[height];
  Vec<T> least[height][width];
#pragma GCC unroll 8
  for (int r = 0; r < height; ++r) {
    values[r] = query.values + row_at(r) * features;
    for (int v = 0; v < width; ++v) least[r][v] = Vec<T>(0);
  }
  fetching_loop(features, fetcher, pace, [&](Size f) {
    Vec<T> x[width];
    for (int v = 0; v < width; ++v) x[v] = pinned(series(f, v));
#pragma GCC unroll 8
    for (int r = 0; r < height; ++r) {
      const Vec<T> q(values[r][f]);
#pragma GCC unroll 8
      for (int v = 0; v < width; ++v) least[r][v] = add_twice(least[r][v], xsimd::min(q, x[v]));
    }
  });
#pragma GCC unroll 8
  for (int r = 0; r < height; ++r) {
    const Size bias = features + query.biases[row_at(r)];
    const Vec<T> sum(query.sums[row_at(r)]);
#pragma GCC unroll 8
    for (int v = 0; v < width; ++v) {
      const Vec<T> cost = (sum + series(bias, v)) - twice(least[r][v]);
      store(costs + r * cost_stride + v * kLanes<T>, xsimd::max(cost, Vec<T>(0)));
    }
  }
}

// The same for rough costs.
template <int height, int width>
POSESEEK_INLINE void rough_block(const QueryRows<float>& query, Size row,
                                 const ScaledTile<float>& tile, Size column, float* costs,
                                 Size cost_stride, Fetcher& fetcher) {
  using Halves = Vec<std::uint16_t>;
  constexpr Size lanes = kLanes<float>;
  const Size pairs = (query.features + 1) / 2;
  const std::uint32_t* const ticks = tile.ticks.query + row * pairs;
  const float* const frames = tile.values + column;
  // In xsimd's type, whose register has 64-bit lanes, g++ keeps two copies of each sum.
  using Sum [[gnu::vector_size(sizeof(Halves))]] = std::uint16_t;
  Sum excess[height][width];
  for (int r = 0; r < height; ++r) {
    for (int v = 0; v < width; ++v) excess[r][v] = Sum{};
  }
  fetching_loop(pairs, fetcher, tile.pace, [&](Size pair) {
    Halves x[width];
    for (int v = 0; v < width; ++v) {
      x[v] =
          pinned(xsimd::bitwise_cast<std::uint16_t>(load(frames + pair * tile.stride + v * lanes)));
    }
#pragma GCC unroll 8
    for (int r = 0; r < height; ++r) {
      const Halves q =
          xsimd::bitwise_cast<std::uint16_t>(Vec<std::uint32_t>(ticks[r * pairs + pair]));
#pragma GCC unroll 8
      for (int v = 0; v < width; ++v) excess[r][v] += (Sum)xsimd::ssub(x[v], q).data;
    }
  });
  const Vec<float> two_steps(2 * tile.ticks.step);
#pragma GCC unroll 8
  for (int r = 0; r < height; ++r) {
    const float* const bias = frames + (query.features + query.biases[row + r]) * tile.stride;
    const Vec<float> sum(query.sums[row + r]);
    float* const target = costs + (row + r) * cost_stride + column;
#pragma GCC unroll 8
    for (int v = 0; v < width; ++v) {
      const Vec<std::uint32_t> both = (Vec<std::uint32_t>::register_type)excess[r][v];
      const auto total = xsimd::bitwise_cast<std::int32_t>((both & 0xffffu) + (both >> 16));
      const Vec<float> cost =
          xsimd::fma(xsimd::to_float(total), two_steps, sum + load(bias + v * lanes));
      store(target + v * lanes, xsimd::max(cost, Vec<float>(0)));
    }
  }
}

}  // namespace
}  // namespace poseseek
