#include "kernels/search/bound.hpp"

#include "kernels/search/paths.hpp"

namespace poseseek {
namespace {

using Levels = Vec<Level>;
constexpr Size kWide = kLanes<Level>;

void encode(const float* first, const float* second, float sign, float low, float unit, Size count,
            Code* __restrict codes) {
  const float per_unit = 1 / unit;
  for (Size at = 0; at < count; at += kLanes<float>) {
    const Vec<float> value =
        second ? load(first + at) + load(second + at) * sign : load(first + at);
    const Vec<float> code =
        xsimd::clip((value - low) * per_unit + 0.5f, Vec<float>(0), Vec<float>(254));
    std::int32_t whole[kLanes<float>];
    store(whole, xsimd::to_int(xsimd::select(xsimd::isnan(value), Vec<float>(kMissingCode), code)));
    if (count - at >= kLanes<float>) {
      for (Size lane = 0; lane < kLanes<float>; ++lane)
        codes[at + lane] = static_cast<Code>(whole[lane]);
    } else {
      for (Size lane = 0; lane < count - at; ++lane)
        codes[at + lane] = static_cast<Code>(whole[lane]);
    }
  }
}

[[gnu::flatten]] void least_slope(const Level* costs, const Size* offsets, Size slopes, Size rows,
                                  Level* totals) {
  for_vectors<Level, 8>(kCodeFrames, [&]<int width>(Size column) {
    for (Size slope = 0; slope < slopes; ++slope) {
      Levels sum[width];
      sum_slope(costs + column, offsets + slope * rows, rows, sum);
#pragma GCC unroll 8
      for (int v = 0; v < width; ++v) {
        Level* const total = totals + column + v * kWide;
        store(total, slope ? xsimd::min(sum[v], load(total)) : sum[v]);
      }
    }
  });
}

[[gnu::flatten]] void best_paths(Level* costs, Size stride, const StepRange<Level>* steps,
                                 Size rows) {
  for (Size row = 1; row < rows; ++row, costs += stride) {
    extend_row<Level, false>({costs, nullptr}, steps[row - 1], kCodeFrames,
                             {costs + stride, nullptr});
  }
}

void keep_columns(Level* costs, Size stride, const Size* kept, Size rows) {
  for (Size row = 0; row < rows; ++row) keep_row(costs + row * stride, kCodeFrames, kept[row]);
}

void block_minima(const Level* totals, Level* __restrict minima) {
  for (Size block = 0; block < kCodeFrames / kBoundFrames; ++block) {
    Level least = totals[block * kBoundFrames];
    for (Size at = 0; at < kBoundFrames; ++at)
      least = smaller(least, totals[block * kBoundFrames + at]);
    minima[block] = least;
  }
}

constexpr BoundKernels kTable{encode, least_slope, best_paths, keep_columns, block_minima};

}  // namespace

POSESEEK_EXPORT_TABLE(BoundKernels, kTable)

}  // namespace poseseek
