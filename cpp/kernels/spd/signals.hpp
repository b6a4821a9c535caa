// Products of signals: long rows of samples, with time across the lanes.
#pragma once

#include "kernels/isa.hpp"

namespace poseseek::spd {

// `count` rows that begin `stride` apart. They may overlap: with a stride of 1 they are the shifts
// of one signal, which turns `combine` into a filter and `products` into a cross-correlation.
template <class T>
struct Rows {
  T* data;
  Size count, stride;
};

// Each reads or writes exactly `length` samples of every row.
template <class T>
struct SignalKernels {
  // Takes each row's mean off.
  void (*centre)(Rows<const T> from, Size length, Rows<T> to);
  // Row i of `to` is offsets[i], or 0 if there are none, plus the rows of `from` weighted by row i
  // of `weights`, which is (to.count, from.count).
  void (*combine)(const T* weights, const T* offsets, Rows<const T> from, Size length, Rows<T> to);
  // The inner products of all pairs of rows, as (a.count, b.count). With `lower`, entries above the
  // diagonal may be left out.
  void (*products)(Rows<const T> a, Rows<const T> b, Size length, bool lower, T* result);
};

}  // namespace poseseek::spd
