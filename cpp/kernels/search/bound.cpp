#include "kernels/search/bound.hpp"

#include "kernels/search/bytes.hpp"
#include "kernels/search/paths.hpp"

namespace poseseek {
namespace {

using Levels = Vec<Level>;
constexpr Size kWide = kLanes<Level>;
constexpr Size kPlainRows = 6;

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

// Sums that saturate compete with shuffles for the processor's ports, so a few rows at a time are
// added plainly. Those sums hardly ever overflow, and then only lower a bound.
[[gnu::flatten]] void least_slope(const Level* costs, const Size* offsets, Size slopes, Size rows,
                                  Level* totals) {
  for_vectors<Level, kRegisters / 4>(kCodeFrames, [&]<int width>(Size column) {
    const auto each = [](auto visit) __attribute__((always_inline)) {
#pragma GCC unroll 8
      for (int v = 0; v < width; ++v) visit(v);
    };
    for (Size slope = 0; slope < slopes; ++slope) {
      Levels sum[width], few[width], run[width];
      each([&](int v) { sum[v] = Levels(0); });
      for (Size first = 0; first < rows; first += kPlainRows) {
        load_run(costs + column + offsets[slope * rows + first], few);
        for (Size row = first + 1; row < smaller(first + kPlainRows, rows); ++row) {
          load_run(costs + column + offsets[slope * rows + row], run);
          each([&](int v) { few[v] = pinned(few[v] + run[v]); });
        }
        each([&](int v) { sum[v] = accumulated(sum[v], few[v]); });
      }
      each([&](int v) {
        Level* const total = totals + column + v * kWide;
        store(total, slope ? xsimd::min(sum[v], load(total)) : sum[v]);
      });
    }
  });
}

// Pinned, or the compiler would call memmove for a vector or two.
POSESEEK_INLINE void copy(const Level* from, Size count, Level* to) {
  for (Size at = 0; at < count; at += kWide) store(to + at, pinned(load(from + at)));
}

#ifdef __AVX512F__
// A tile's totals fit in eight registers, and short steps are shifts between those.
template <int longest>
POSESEEK_INLINE void paths_in_registers(const Level* costs, const Size* offsets, Size rows,
                                        const PathMemory& memory, Level* totals) {
  constexpr int kVectors = kCodeFrames / kWide;
  const Levels top(kTopTotal);
  const std::uint32_t* penalties = memory.penalties;
  Level* tail = memory.tails;
  Levels total[kVectors];
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v)
    total[v] = xsimd::min(load(costs + offsets[0] + v * kWide), top);
  for (Size row = 1; row < rows; ++row, tail += kWide, penalties += kShortSteps + 1) {
    const Level* const own = costs + offsets[row];
    // The vector before, as it is and a frame later.
    Levels before[2] = {load(tail), one_lane_later(top, load(tail))};
    store(tail, total[kVectors - 1]);
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) {
      const Levels now[2] = {total[v], one_lane_later(before[0], total[v])};
      const auto after = [&]<int step>(std::integral_constant<int, step>) {
        Levels moved = now[step % 2];
        if constexpr (step > 1)
          moved = _mm512_maskz_alignr_epi32(0xffff, moved, before[step % 2], 16 - step / 2);
        return moved + xsimd::bitwise_cast<Level>(Vec<std::uint32_t>(penalties[step]));
      };
      Levels best = after(std::integral_constant<int, 0>());
      [&]<int... step>(std::integer_sequence<int, step...>) {
        ((best = xsimd::min(best, after(std::integral_constant<int, step + 1>()))), ...);
      }(std::make_integer_sequence<int, longest>());
      total[v] = xsimd::min(accumulated(best, load(own + v * kWide)), top);
      before[0] = now[0], before[1] = now[1];
    }
  }
#pragma GCC unroll 8
  for (int v = 0; v < kVectors; ++v) store(totals + v * kWide, total[v]);
}
#endif

[[gnu::flatten]] void best_paths(const Level* costs, const Size* offsets,
                                 const StepRange<Level>* steps, Size rows, const PathMemory& memory,
                                 Level* totals) {
  const Size margin = memory.margin;
#ifdef __AVX512F__
  if (memory.longest_step <= 3) return paths_in_registers<3>(costs, offsets, rows, memory, totals);
  if (memory.longest_step <= kShortSteps)
    return paths_in_registers<kShortSteps>(costs, offsets, rows, memory, totals);
#endif
  Level* before = memory.work[0];
  copy(costs + offsets[0], kCodeFrames, before);
  for (Size row = 1; row < rows; ++row) {
    Level* const now = row + 1 < rows ? memory.work[row % 2] : totals;
    Level* const tail = memory.tails + (row - 1) * margin;
    copy(tail, margin, before - margin);
    copy(before + kCodeFrames - margin, margin, tail);
    copy(costs + offsets[row], kCodeFrames, now);
    extend_row<Level, false>({before, nullptr}, steps[row - 1], kCodeFrames, {now, nullptr});
    before = now;
  }
}

void keep_columns(Level* costs, Size stride, const Size* kept, Size rows) {
  for (Size row = 0; row < rows; ++row, costs += stride) {
    const Size count = (kept[row] + kWide - 1) / kWide * kWide;
    copy(costs + kCodeFrames - count, count, costs - count);
  }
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
