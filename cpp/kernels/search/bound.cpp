#include "kernels/search/bound.hpp"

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
// A tile's totals fit in eight registers, and a step of at most a vector is one shuffle of two.
POSESEEK_INLINE void paths_in_registers(const Level* costs, const Size* offsets,
                                        const StepRange<Level>* steps, Size rows, Level* tails,
                                        Level* totals) {
  constexpr int kVectors = kCodeFrames / kWide;
  const auto each = [](auto visit) __attribute__((always_inline)) {
#pragma GCC unroll 8
    for (int v = 0; v < kVectors; ++v) visit(v);
  };
  Levels total[kVectors + 1], best[kVectors];  // the first total is the tail of the tile before
  each([&](int v) { total[v + 1] = load(costs + offsets[0] + v * kWide); });
  for (Size row = 1; row < rows; ++row, tails += kWide) {
    const StepRange<Level> range = steps[row - 1];
    // With room left for the penalties, adding them need not saturate.
    const Levels top(
        static_cast<Level>(~larger(range.penalty(range.least), range.penalty(range.most))));
    each([&](int v) { total[v + 1] = xsimd::min(total[v + 1], top); });
    total[0] = load(tails);
    store(tails, total[kVectors]);
    const auto stepped = [&](int v, Levels order) -> Levels {
      return _mm512_permutex2var_epi16(total[v], order, total[v + 1]);
    };
    const auto order_of = [](Size step) {
      return load(kShiftOrders<Level>.lanes[0]) + static_cast<Level>(kWide - step);
    };
    const Levels usual = order_of(range.usual);
    each([&](int v) { best[v] = stepped(v, usual); });
    if (range.least == 0 && range.usual > 0) {
      const Levels penalty(range.penalty(0));
      each([&](int v) { best[v] = xsimd::min(best[v], total[v + 1] + penalty); });
    }
    for (Size step = larger<Size>(range.least, 1); step <= range.most; ++step) {
      if (step == range.usual) continue;
      const Levels order = order_of(step), penalty(range.penalty(step));
      each([&](int v) { best[v] = xsimd::min(best[v], stepped(v, order) + penalty); });
    }
    const Level* const own = costs + offsets[row];
    each([&](int v) { total[v + 1] = accumulated(best[v], load(own + v * kWide)); });
  }
  each([&](int v) { store(totals + v * kWide, total[v + 1]); });
}
#endif

[[gnu::flatten]] void best_paths(const Level* costs, const Size* offsets,
                                 const StepRange<Level>* steps, Size rows, const PathMemory& memory,
                                 Level* totals) {
  const Size margin = memory.margin;
#ifdef __AVX512F__
  if (margin == kWide) return paths_in_registers(costs, offsets, steps, rows, memory.tails, totals);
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
