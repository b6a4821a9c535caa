// Rows need no padding. A last vector that would pass their end is moved back to end with them, and
// rows shorter than one vector are taken sample by sample.
#include "kernels/spd/signals.hpp"

#include "kernels/spd/pack.hpp"

namespace poseseek::spd {
namespace {

// The last vector of a row, with zeros in the lanes that whole vectors have already covered.
template <class T>
POSESEEK_INLINE Vec<T> rest(const T* row, Size length) {
  T lanes[kLanes<T>];
  for (Size lane = 0; lane < kLanes<T>; ++lane) lanes[lane] = static_cast<T>(lane);
  const auto is_new = load(lanes) >= Vec<T>(static_cast<T>(kLanes<T> - length % kLanes<T>));
  return select(is_new, load(row + length - kLanes<T>), Vec<T>(0));
}

// A tile at the edge repeats the last row.
template <class T>
POSESEEK_INLINE T* row_or_last(Rows<T> rows, Size index) {
  return rows.data + smaller(index, rows.count - 1) * rows.stride;
}

// The first sample is taken off first. Otherwise the mean of a signal far from 0 would be rounded
// too coarsely, and the gradient of a filter before it would magnify what is left of the offset.
template <class T>
void centre(Rows<const T> from, Size length, Rows<T> to) {
  for (Size i = 0; i < from.count; ++i) {
    const T* row = from.data + i * from.stride;
    const T first = row[0];
    Vec<T> even(0), odd(0);
    Size t = 0;
    for (; t + 2 * kLanes<T> <= length; t += 2 * kLanes<T>) {
      even += load(row + t) - Vec<T>(first);
      odd += load(row + t + kLanes<T>) - Vec<T>(first);
    }
    T sum = reduce_add(even + odd);
    for (; t < length; ++t) sum += row[t] - first;
    const T mean = sum / static_cast<T>(length);
    for (t = 0; t < length; ++t) to.data[i * to.stride + t] = row[t] - first - mean;
  }
}

template <class T>
void combine(const T* weights, const T* offsets, Rows<const T> from, Size length, Rows<T> to) {
  if (length < kLanes<T>) {
    for (Size i = 0; i < to.count; ++i) {
      for (Size t = 0; t < length; ++t) {
        T sum = offsets ? offsets[i] : 0;
        for (Size k = 0; k < from.count; ++k) {
          sum += weights[i * from.count + k] * from.data[k * from.stride + t];
        }
        to.data[i * to.stride + t] = sum;
      }
    }
    return;
  }
  constexpr int kRows = 4, kVectors = kRegisters == 32 ? 4 : 2;
  for (Size first = 0; first < length; first += kVectors * kLanes<T>) {
    Size at[kVectors];
    for (int v = 0; v < kVectors; ++v) at[v] = smaller(first + v * kLanes<T>, length - kLanes<T>);
    for (Size top = 0; top < to.count; top += kRows) {
      const T* own_weights[kRows];
      Vec<T> sums[kRows][kVectors];
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r) {
        const Size i = smaller(top + r, to.count - 1);
        own_weights[r] = weights + i * from.count;
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) sums[r][v] = Vec<T>(offsets ? offsets[i] : 0);
      }
      for (Size k = 0; k < from.count; ++k) {
        Vec<T> samples[kVectors];
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) {
          samples[v] = in_register(load(from.data + k * from.stride + at[v]));
        }
#pragma GCC unroll 4
        for (int r = 0; r < kRows; ++r) {
          const Vec<T> weight(own_weights[r][k]);
#pragma GCC unroll 4
          for (int v = 0; v < kVectors; ++v) sums[r][v] = fma(weight, samples[v], sums[r][v]);
        }
      }
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 4
        for (int v = 0; v < kVectors; ++v) store(row_or_last(to, top + r) + at[v], sums[r][v]);
      }
    }
  }
}

template <class T>
void products(Rows<const T> a, Rows<const T> b, Size length, bool lower, T* result) {
  if (length < kLanes<T>) {
    for (Size i = 0; i < a.count; ++i) {
      for (Size j = 0; j < b.count; ++j) {
        T sum = 0;
        for (Size t = 0; t < length; ++t)
          sum += a.data[i * a.stride + t] * b.data[j * b.stride + t];
        result[i * b.count + j] = sum;
      }
    }
    return;
  }
  constexpr int kRows = kRegisters == 32 ? 4 : 2, kColumns = kRegisters == 32 ? 5 : 4;
  for (Size top = 0; top < a.count; top += kRows) {
    const Size columns = lower ? smaller(top + kRows, b.count) : b.count;
    for (Size left = 0; left < columns; left += kColumns) {
      const T *of_a[kRows], *of_b[kColumns];
      for (int r = 0; r < kRows; ++r) of_a[r] = row_or_last(a, top + r);
      for (int c = 0; c < kColumns; ++c) of_b[c] = row_or_last(b, left + c);
      Vec<T> sums[kRows][kColumns];
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 5
        for (int c = 0; c < kColumns; ++c)
          sums[r][c] = rest(of_a[r], length) * rest(of_b[c], length);
      }
      for (Size t = 0; t + kLanes<T> <= length; t += kLanes<T>) {
        Vec<T> samples[kRows];
#pragma GCC unroll 4
        for (int r = 0; r < kRows; ++r) samples[r] = in_register(load(of_a[r] + t));
#pragma GCC unroll 5
        for (int c = 0; c < kColumns; ++c) {
          const Vec<T> other = in_register(load(of_b[c] + t));
#pragma GCC unroll 4
          for (int r = 0; r < kRows; ++r) sums[r][c] = fma(samples[r], other, sums[r][c]);
        }
      }
#pragma GCC unroll 4
      for (int r = 0; r < kRows; ++r) {
#pragma GCC unroll 5
        for (int c = 0; c < kColumns; ++c) {
          if (top + r >= a.count || left + c >= b.count) continue;
          result[(top + r) * b.count + left + c] = reduce_add(sums[r][c]);
        }
      }
    }
  }
}

template <class T>
constexpr SignalKernels<T> kTable{centre<T>, combine<T>, products<T>};

}  // namespace
}  // namespace poseseek::spd

namespace poseseek {
POSESEEK_EXPORT_FLOAT_TABLES(spd::SignalKernels, spd::kTable)
}
