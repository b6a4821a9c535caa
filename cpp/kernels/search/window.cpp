#include "kernels/search/window.hpp"

#include "kernels/search/blocks.hpp"

namespace poseseek {
namespace {

template <class T>
[[gnu::flatten]] void add_slope(const T* costs, const Size* offsets, Size rows, Size count,
                                bool first, T factor, T* sums) {
  for_vectors<T, 8>(count, [&]<int width>(Size column) {
    Vec<T> sum[width];
    sum_slope(costs + column, offsets, rows, sum);
    T* const target = sums + column;
    if (!first) {
      for (int v = 0; v < width; ++v) sum[v] += load(target + v * kLanes<T>);
    }
    for (int v = 0; v < width; ++v) store(target + v * kLanes<T>, sum[v] * factor);
  });
}

template <class T>
[[gnu::flatten]] void extend_paths(const PathRow<T>& before, const StepRange<T>& range, Size count,
                                   const PathRow<T>& row) {
  const StepRange<T> steps = range;
  for_vectors<T, kRegisters / 8>(count, [&]<int width>(Size column) {
    const T* const totals = before.total + column;
    const T* const times = before.elapsed + column;
    Vec<T> best[width], elapsed[width];
    load_run(totals - steps.usual, best);
    load_run(times - steps.usual, elapsed);
    for (Vec<T>& time : elapsed) time += T(steps.usual);
    for (Size step = steps.least; step <= steps.most; ++step) {
      if (step == steps.usual) continue;
      const T penalty = steps.penalty(step);
      Vec<T> total[width], time[width];
      load_run(totals - step, total);
      load_run(times - step, time);
      for (int v = 0; v < width; ++v) {
        total[v] += penalty;
        elapsed[v] = xsimd::select(total[v] < best[v], time[v] + T(step), elapsed[v]);
        best[v] = xsimd::min(total[v], best[v]);
      }
    }
    for (int v = 0; v < width; ++v) {
      const Size at = column + v * kLanes<T>;
      store(row.total + at, load(row.total + at) + best[v]);
      store(row.elapsed + at, elapsed[v]);
    }
  });
}

template <class T>
void keep_columns(T* row, Size stride, Size rows, Size count, Size kept) {
  for (; rows > 0; --rows, row += stride) keep_row(row, count, kept);
}

template <class T>
void multiply(const T* values, T factor, Size count, T* products) {
  for (Size at = 0; at < count; at += kLanes<T>) store(products + at, load(values + at) * factor);
}

template <class T>
T minimum(const T* values, Size count) {
  T least = kInfinity<T>;
  if (count < kLanes<T>) {
    for (Size at = 0; at < count; ++at) least = smaller(least, values[at]);
    return least;
  }
  Vec<T> lanes = load(values + count - kLanes<T>);
  for (Size at = 0; at + kLanes<T> < count; at += kLanes<T>) {
    lanes = xsimd::min(lanes, load(values + at));
  }
  return xsimd::reduce_min(lanes);
}

template <class T>
constexpr WindowKernels<T> kTable{add_slope<T>, extend_paths<T>, keep_columns<T>, multiply<T>,
                                  minimum<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(WindowKernels, kTable)

}  // namespace poseseek
