// The steps by which an SPD network gets from signals to covariances, and their gradients.
// All arrays are contiguous. Values are not checked: a NaN spreads as it does in a matrix product.
#pragma once

#include "core/parallel.hpp"

namespace poseseek::spd {

// (count, channels, times), with at least one channel and one time.
template <class T>
struct Signals {
  const T* data;
  Size count, channels, times;

  const T* operator[](Size index) const { return data + index * channels * times; }
};

// The inner products of each signal's centred channels, as (count, channels, channels).
template <class T>
void scatter(Signals<T> x, T* result, Execution& execution);

// Each signal's centred channels, multiplied by its matrix in `weights`. For the weights G + G',
// that is the gradient by x of sum(G * scatter(x)).
template <class T>
void mix_centred(Signals<T> x, const T* weights, T* result, Execution& execution);

// Filters every channel with every row of `taps` (filters, length), and takes sums of the results,
// weighted by `mix` (outputs, filters, channels). Signals are reflected at their ends and keep
// their length, so they must be longer than length / 2.
template <class T>
struct FilterBank {
  const T *taps, *mix;
  Size filters, length, outputs;

  // Adds `bias` (outputs), and gives (count, outputs, times).
  void apply(Signals<T> x, const T* bias, T* result, Execution& execution) const;
  // The gradients by `taps` and `mix`, for each signal apart, so that threads share no sum.
  void pull_back(Signals<T> x, const T* by_result, T* by_taps, T* by_mix,
                 Execution& execution) const;
};

}  // namespace poseseek::spd
