// The eigensolver: scale, reduce to tridiagonal form, iterate.
#include "kernels/spd/householder.hpp"
#include "kernels/spd/iteration.hpp"

namespace poseseek::spd {
namespace {

// Rotations are applied to the vectors in batches of at most this many sweeps.
constexpr Size kStoredSweeps = 16;

template <class V>
struct Scratch {
  V *scale, *coupled, *off, *tau, *first_diagonal, *work;

  // off[-1] exists, so that a sweep's first step is like the others.
  Scratch(V* memory, Size n)
      : scale(memory),
        coupled(memory + 1),
        off(memory + 3),
        tau(off + n),
        first_diagonal(tau + n),
        work(first_diagonal + n) {}
};

Size pack_scratch(Size n) { return 3 + 3 * n + 2 * kStoredSweeps * n; }
Size scratch_size(Size n) { return packs_in_flight(n) * pack_scratch(n); }

// Divides by a power of two that brings the largest entry near 1, so no square overflows.
template <class T, class Order>
POSESEEK_INLINE void normalise(Vec<T>* a, Order n, const Scratch<Vec<T>>& scratch) {
  using V = Vec<T>;
  V on(0), off(0);
  for (Size i = 0; i < n; ++i) {
    const V* row = a + row_offset(n, i);
    V in_row(0);
    for (Size j = i + 1; j < n; ++j) in_row = max(in_row, abs(row[j]));
    scratch.first_diagonal[i] = row[i];
    on = max(on, abs(row[i]));
    off = max(off, in_row);
  }
  const V power = max(on, off) & V(kInfinity<T>);
  *scratch.scale = min(max(power, V(kLeastNormal<T>)), V(1 / kLeastNormal<T>));
  *scratch.coupled = off;
  const V inverse = V(1) / *scratch.scale;
  for (Size k = 0; k < triangle_size(n); ++k) a[k] *= inverse;
}

// Undoes the scaling. A diagonal matrix gets its own entries back, free of any rounding error.
template <class T, class Order>
POSESEEK_INLINE void finish(Vec<T>* values, Order n, const Scratch<Vec<T>>& scratch) {
  using V = Vec<T>;
  const auto exact = *scratch.coupled == V(0);
  V largest(0);
  for (Size k = 0; k < n; ++k) {
    largest = max(largest, abs(values[k]));
    values[k] = select(exact, scratch.first_diagonal[k], values[k] * *scratch.scale);
  }
  values[n] = select(exact, V(0), largest * V(2 * kEpsilon<T>) * *scratch.scale);
}

template <class T, class Order>
[[gnu::noinline]] void reduce(const Eigenproblem<T>& problem, Order n, Vec<T>* memory,
                              Tridiagonal<T>& result) {
  using V = Vec<T>;
  const Scratch<V> scratch(memory, n);
  V *a = entries(problem.matrix), *diagonal = entries(problem.values), *off = scratch.off;
  normalise<T>(a, n, scratch);
  tridiagonalise<T>(a, n, diagonal, off, scratch.tau, scratch.work);
  if (problem.vectors) {
    multiply_reflectors(a, scratch.tau, n, entries(problem.vectors), scratch.work);
  }
  V norm = abs(diagonal[n - 1]);
  for (Size i = 0; i + 1 < n; ++i) norm = max(norm, max(abs(diagonal[i]), abs(off[i])));
  Tridiagonal<T> t{diagonal, off, scratch.work, norm * V(kEpsilon<T> / 2), V(0), V(0), V(0)};
  for (Size i = 0; i + 1 < n; ++i) t.set_off(i, off[i], diagonal[i], diagonal[i + 1]);
  if (n == 3) t.aim_at_outlier();
  result = t;
}

// A pack of one matrix repeats it in every lane. Its rotations are then the same in all of them, so
// the lanes can share out the rows of the vectors. Each entry still meets the same operations as in
// a full pack, and so gets the same bits.
template <class T>
struct SharedRows {
  static constexpr Size lanes = kLanes<T>, kMostRows = Bands::kMostRows;
  T* memory;  // laid out as by Bands, but a vector holds one column of `lanes` adjacent rows
  Size n, rows = (n + lanes - 1) / lanes;

  static bool suits(const Eigenproblem<T>& problem, Size n) {
    if (!problem.vectors || n < 16) return false;
    for (Size k = 0; k < triangle_size(n); ++k) {
      if (!all(entries(problem.matrix)[k] == Vec<T>(problem.matrix[k * lanes]))) return false;
    }
    return true;
  }

  // Column j of a row is at start + j * stride.
  struct Row {
    T* start;
    Size stride;
  };
  Row row(Size index) const {
    const Size top = index / lanes / kMostRows * kMostRows;
    return {memory + top * n * lanes + index - top * lanes, smaller(kMostRows, rows - top) * lanes};
  }

  void take(const T* vectors, const Bands& bands) const {
    for (Size k = 0; k < rows * n; ++k) entries(memory)[k] = Vec<T>(0);
    bands.for_each([&](Size top, Size height) {
      for (Size r = 0; r < height; ++r) {
        const Row own = row(top + r);
        for (Size j = 0; j < n; ++j)
          own.start[j * own.stride] = vectors[(top * n + j * height + r) * lanes];
      }
    });
  }

  [[gnu::noinline]] void rotate(const Vec<T>* rotations, const Span* spans, Size pairs) const {
    for (Size top = 0; top < rows; top += kMostRows) {
      rotate_band<kMostRows>(entries(memory) + top * n, smaller(kMostRows, rows - top), rotations,
                             spans, pairs);
    }
  }

  // As a square, row by row.
  void give(T* vectors) const {
    for (Size i = 0; i < n; ++i) {
      const Row own = row(i);
      for (Size j = 0; j < n; ++j) entries(vectors)[i * n + j] = Vec<T>(own.start[j * own.stride]);
    }
  }
};

template <int packs, class T, class Order>
[[gnu::noinline]] void solve(const Eigenproblem<T>* problems, Order n, Vec<T>* memory) {
  const bool is_alone = packs == 1 && SharedRows<T>::suits(*problems, n);
  Tridiagonal<T> reduced[packs], matrices[packs];
  for (int m = 0; m < packs; ++m) reduce(problems[m], n, memory + m * pack_scratch(n), reduced[m]);
  for (int m = 0; m < packs; ++m) matrices[m] = reduced[m];

  const Bands bands(n);
  const SharedRows<T> shared{problems->matrix, n};  // the reflectors there are no longer needed
  if (is_alone) shared.take(problems->vectors, bands);
  Span span{0, n - 1}, spans[kStoredSweeps / 2];
  narrow(matrices, span);
  for (Size done = 0; span.first < span.last;) {
    Size sweeps = 0;
    for (Size start = 0, stop = 0; sweeps < kStoredSweeps && span.first < span.last; ++sweeps) {
      Span& pair = spans[sweeps / 2];
      if (sweeps % 2 == 0) {
        pair = span;
        start = stop;
        stop += 4 * (span.last - span.first);
      }
      sweep(matrices, span, start + 4 * (span.first - pair.first) + 2 * (sweeps % 2));
      narrow(matrices, span);
    }
    // About 2n sweeps are needed. Should rounding ever stall one lane, this bounds the loop.
    const bool stalled = (done += sweeps) > 10 * n + 30;
#pragma GCC unroll 4
    for (int m = 0; m < packs; ++m) {
      if (stalled) matrices[m].tolerance *= Vec<T>(2);
      Vec<T>* vectors = entries(problems[m].vectors);
      if (!vectors) continue;
      if constexpr (std::is_same_v<Order, Three>) {
        rotate_band<3>(vectors, 3, matrices[m].rotations, spans, (sweeps + 1) / 2);
      } else if (is_alone) {
        shared.rotate(matrices[m].rotations, spans, (sweeps + 1) / 2);
      } else {
        rotate(vectors, bands, matrices[m].rotations, spans, (sweeps + 1) / 2);
      }
    }
  }
  for (int m = 0; m < packs; ++m) {
    const Scratch<Vec<T>> scratch(memory + m * pack_scratch(n), n);
    finish<T>(entries(problems[m].values), n, scratch);
    if (is_alone) {
      shared.give(problems[m].vectors);
    } else if (problems[m].vectors) {
      bands.straighten(entries(problems[m].vectors), scratch.work);
    }
  }
}

template <class T>
void decompose(const Eigenproblem<T>* problems, int count, Size n, T* scratch) {
  if (n == 3 && count == 4) return solve<4>(problems, Three{}, entries(scratch));
  if (count == 4) return solve<4>(problems, n, entries(scratch));
  for (; count >= 2 && packs_in_flight(n) > 1; count -= 2, problems += 2)
    solve<2>(problems, n, entries(scratch));
  for (; count > 0; --count, ++problems) solve<1>(problems, n, entries(scratch));
}

template <class T>
constexpr SolverKernels<T> kTable{kLanes<T>, scratch_size, decompose<T>};

}  // namespace
}  // namespace poseseek::spd

namespace poseseek {
POSESEEK_EXPORT_FLOAT_TABLES(spd::SolverKernels, spd::kTable)
}
