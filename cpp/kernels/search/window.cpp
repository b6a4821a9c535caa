#include "kernels/search/window.hpp"

#include "kernels/search/paths.hpp"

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
[[gnu::flatten]] void subtract_weighted(const T* from, const T* row, const Size* offsets,
                                        const T* weights, Size terms, Size count, T* results) {
  for_vectors<T, 8>(count, [&]<int width>(Size column) {
    Vec<T> rest[width], run[width];
    for (int v = 0; v < width; ++v) rest[v] = load(from + column + v * kLanes<T>);
    for (Size term = 0; term < terms; ++term) {
      load_run(row + offsets[term] + column, run);
#pragma GCC unroll 8
      for (int v = 0; v < width; ++v) rest[v] = xsimd::fnma(run[v], Vec<T>(weights[term]), rest[v]);
    }
    for (int v = 0; v < width; ++v) store(results + column + v * kLanes<T>, rest[v]);
  });
}

template <class T, bool timed>
[[gnu::noinline, gnu::flatten]] void extend_rows(PathRow<T> before, Size stride,
                                                 const StepRange<T>* steps, Size rows, Size count) {
  for (Size row = 0; row < rows; ++row) {
    const PathRow<T> next{before.total + stride, timed ? before.elapsed + stride : nullptr};
    extend_row<T, timed>(before, steps[row], count, next);
    before = next;
  }
}

template <class T>
void extend_paths(const PathRow<T>& before, Size stride, const StepRange<T>* steps, Size rows,
                  Size count) {
  (before.elapsed ? extend_rows<T, true> : extend_rows<T, false>)(before, stride, steps, rows,
                                                                  count);
}

template <class T>
void extend_column(const StepTable<T>& table, const PathRow<T>* ages, T* scratch, Size stride) {
  const StepTable<T> steps = table;
  const PathRow<T> now = ages[0];
  T *const costs = scratch, *const bests = costs + stride, *const times = bests + stride,
           *const firm = times + stride;
  for (Size row = 0; row < steps.rows; row += kLanes<T>) {
    const Vec<T> usual = load(steps.penalties + (steps.most + 1) * steps.stride + row);
    Vec<T> best(kInfinity<T>), time(0), chosen(-1);
    for (Size step = 1; step <= steps.most; ++step) {
      const Vec<T> size(static_cast<T>(step));
      const Vec<T> total =
          load(ages[step].total + row - 1) + load(steps.penalties + step * steps.stride + row);
      const auto better = (total < best) | ((total == best) & (usual == size));
      best = xsimd::min(total, best);
      time = xsimd::select(better, load(ages[step].elapsed + row - 1) + size, time);
      chosen = xsimd::select(better, size, chosen);
    }
    store(bests + row, best);
    store(times + row, time);
    store(firm + row, chosen - usual);  // 0 where a tie does not displace it
    store(now.total + row, load(costs + row) + best);
    store(now.elapsed + row, time);
  }
  // A step of 0 comes from this same frame, so each pass settles one more of a run of them.
  for (Size pass = 0; pass < steps.stays; ++pass) {
    for (Size row = (steps.rows - 1) / kLanes<T> * kLanes<T>; row >= 0; row -= kLanes<T>) {
      const Vec<T> total = load(now.total + row - 1) + load(steps.penalties + row),
                   best = load(bests + row);
      const auto better = (total < best) | ((total == best) & (load(firm + row) != Vec<T>(0)));
      store(now.elapsed + row,
            xsimd::select(better, load(now.elapsed + row - 1), load(times + row)));
      store(now.total + row, load(costs + row) + xsimd::min(total, best));
    }
  }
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
constexpr WindowKernels<T> kTable{add_slope<T>,     subtract_weighted<T>, extend_paths<T>,
                                  extend_column<T>, keep_columns<T>,      multiply<T>,
                                  minimum<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(WindowKernels, kTable)

}  // namespace poseseek
