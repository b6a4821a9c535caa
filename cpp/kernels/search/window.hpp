// From a tile of costs to the distances of windows. Rows keep earlier columns left of column 0.
#pragma once

#include "kernels/isa.hpp"

namespace poseseek {

// How far the series may advance from one query row to the next, and what that costs.
template <class T>
struct StepRange {
  Size least, usual, most;
  T shorter_penalty, longer_penalty;  // for each frame away from `usual`

  [[gnu::always_inline]] T penalty(Size step) const {
    return static_cast<T>(step < usual ? shorter_penalty * T(usual - step)
                                       : longer_penalty * T(step - usual));
  }
};

// For each frame, the best path that ends there: its cost, and the frames since it began.
template <class T>
struct PathRow {
  T* total;
  T* elapsed;  // may be null for extend_paths, which is then quicker
};

// Step ranges with lanes along the query's rows: for each step from 0 to `most` a row of its
// penalties, infinite where it is not allowed, and then a row of the usual steps.
template <class T>
struct StepTable {
  const T* penalties;
  Size stride, rows, most;
  Size stays;  // the most steps of 0 that can follow one another
};

template <class T>
struct WindowKernels {
  // sums[j] = factor * ((first ? 0 : sums[j]) + the sum over r of costs[offsets[r] + j])
  void (*add_slope)(const T* costs, const Size* offsets, Size rows, Size count, bool first,
                    T factor, T* sums);
  // results[j] = from[j] - the sum over r of weights[r] * row[offsets[r] + j]
  void (*subtract_weighted)(const T* from, const T* row, const Size* offsets, const T* weights,
                            Size terms, Size count, T* results);
  // Adds to each of the `rows` rows after `before`, which arrive holding their costs, the best way
  // there from the row before it. Among equal ways the usual step wins, and then the shorter.
  void (*extend_paths)(const PathRow<T>& before, Size stride, const StepRange<T>* steps, Size rows,
                       Size count);
  // The same for one frame and all rows: fills ages[0] from the older ages. `scratch` has four
  // rows, of which the first holds the frame's costs.
  void (*extend_column)(const StepTable<T>& steps, const PathRow<T>* ages, T* scratch, Size stride);
  // Moves the `kept` columns before column `count` to before column 0, in each of `rows`. `kept`
  // is rounded up to a whole vector.
  void (*keep_columns)(T* rows_start, Size stride, Size rows, Size count, Size kept);
  void (*multiply)(const T* values, T factor, Size count, T* products);
  T (*minimum)(const T* values, Size count);
};

}  // namespace poseseek
