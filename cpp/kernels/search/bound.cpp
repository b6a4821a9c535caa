#include "kernels/search/bound.hpp"

#include "kernels/search/cost_rows.hpp"
#include "kernels/search/paths.hpp"

namespace poseseek {
namespace {

using Levels = Vec<Level>;
constexpr Size kWide = kLanes<Level>;
constexpr Size kHalfTile = kCodeFrames / 2;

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

// Without `careful`, gives up at a missing code.
template <int width, bool careful>
POSESEEK_INLINE bool scale_codes(const Code* codes, const CodeScaling scaling, Level* tile,
                                 Size stride) {
  Levels sum[width], extra[width], highest(0);
  const auto add = [&]<bool keep, bool relieved>(Size index) __attribute__((always_inline)) {
    const PlaneScaling plane = scaling.planes[index];
    const Levels centre(plane.centre);
#pragma GCC unroll 8
    for (int v = 0; v < width; ++v) {
      const Size at = plane.source * kCodeFrames + v * kWide;
      Levels code = widen(codes + at);
      if constexpr (careful) {
        const auto missing = code == Levels(kMissingCode);
        code = xsimd::select(missing, centre, code);
        extra[v] += xsimd::select(missing, Levels(plane.charge), Levels(0));
      } else if constexpr (keep) {
        highest = pinned(least_and_most(highest, code).most);
      }
      const Levels level = (code * Levels(plane.weight)) >> scaling.shift;
      sum[v] = accumulated(sum[v], level);
      if constexpr (relieved) {
        const auto [low, high] = least_and_most(code, centre);
        extra[v] = pinned(extra[v] - (((high - low) * Levels(plane.relief)) >> scaling.shift));
      }
      if constexpr (keep) store(tile + index * stride + v * kWide, level);
    }
  };
  const auto add_plane = [&]<bool keep>(Size index) __attribute__((always_inline)) {
    scaling.planes[index].relief ? add.template operator()<keep, true>(index)
                                 : add.template operator()<keep, false>(index);
  };
#pragma GCC unroll 8
  for (int v = 0; v < width; ++v) sum[v] = extra[v] = Levels(0);
  for (Size index = 0; index < scaling.plane_count; ++index)
    add_plane.template operator()<true>(index);
  if (!careful && xsimd::any(highest == Levels(kMissingCode))) return false;
  Level* const whole = tile + scaling.plane_count * stride;
#pragma GCC unroll 8
  for (int v = 0; v < width; ++v) store(whole + v * kWide, sum[v] + extra[v]);
  for (Size bias = 1; bias < scaling.biases; ++bias) {
#pragma GCC unroll 8
    for (int v = 0; v < width; ++v) sum[v] = extra[v] = Levels(0);
    for (Size gap = scaling.gap_offsets[bias]; gap < scaling.gap_offsets[bias + 1]; ++gap) {
      add_plane.template operator()<false>(scaling.gap_planes[gap]);
    }
#pragma GCC unroll 8
    for (int v = 0; v < width; ++v) {
      store(whole + bias * stride + v * kWide, load(whole + v * kWide) + sum[v] - extra[v]);
    }
  }
  return true;
}

[[gnu::flatten]] void costs(const Code* codes, Lookahead lookahead, const CodeScaling& scaling,
                            const QueryRows<Level>& query, int cost_shift, Level* scratch,
                            Size scratch_stride, Level* costs, Size cost_stride) {
  lookahead.spread_over(query.count, query.features, kCodeFrames * sizeof(Level));
  for (Size half = 0; half < kCodeFrames; half += kHalfTile) {
    for_vectors<Level, kRegisters / 8>(kHalfTile, [&]<int width>(Size column) {
      const Size at = half + column;
      if (!scale_codes<width, false>(codes + at, scaling, scratch + column, scratch_stride)) {
        scale_codes<width, true>(codes + at, scaling, scratch + column, scratch_stride);
      }
    });
    cost_rows<Level, false>(query, {scratch, scratch_stride}, kHalfTile, costs + half, cost_stride,
                            lookahead, [cost_shift](Levels cost) { return cost >> cost_shift; });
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

constexpr BoundKernels kTable{encode, costs, least_slope, best_paths, keep_columns, block_minima};

}  // namespace

POSESEEK_EXPORT_TABLE(BoundKernels, kTable)

}  // namespace poseseek
