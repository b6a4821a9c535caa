// Householder reduction of a pack to tridiagonal form. Part of solver.cpp.
#pragma once

#include "kernels/spd/bands.hpp"

namespace poseseek::spd {
namespace {

// Turns x[first, n) into the v of the reflection I - tau v v' that maps it to (head, 0, ...).
// The matrix is scaled to about 1, so a tail far below the rounding error is dropped instead.
template <class T>
POSESEEK_INLINE void make_reflector(Vec<T>* x, Size first, Size n, Vec<T>& head, Vec<T>& tau) {
  using V = Vec<T>;
  V tail(0), other(0);
  Size j = first + 1;
  for (; j + 1 < n; j += 2) {
    tail = fma(x[j], x[j], tail);
    other = fma(x[j + 1], x[j + 1], other);
  }
  if (j < n) tail = fma(x[j], x[j], tail);
  tail += other;
  const auto reflects = tail > V(kEpsilon<T> * kEpsilon<T> / 256);
  const V lead = x[first], square = fma(lead, lead, tail), norm = copysign(sqrt(square), lead);
  head = select(reflects, -norm, lead);
  tau = select(reflects, V(1) / fma(norm, lead, square), V(0));
  x[first] = lead + norm;
}

// Subtracts v w' + w v' from `rows` rows, starting at `first`, and in the same pass over memory
// adds their share of the product with the next reflector to `product`.
template <int rows, class V>
POSESEEK_INLINE void update_rows(V* a, Size n, Size first, const V* v, const V* w, const V* next,
                                 V* product) {
  V *row[rows], own_v[rows], own_w[rows], own_next[rows], sum[rows];
  for (int r = 0; r < rows; ++r) {
    row[r] = a + row_offset(n, first + r);
    own_v[r] = v[first + r], own_w[r] = w[first + r], own_next[r] = next[first + r];
    sum[r] = product[first + r];
  }
  for (int r = 0; r < rows; ++r) {
    for (int c = r; c < rows; ++c) {
      const V entry = fnma(own_v[r], own_w[c], fnma(own_w[r], own_v[c], row[r][first + c]));
      row[r][first + c] = entry;
      sum[r] = fma(entry, own_next[c], sum[r]);
      if (c != r) sum[c] = fma(entry, own_next[r], sum[c]);
    }
  }
  for (Size j = first + rows; j < n; ++j) {
    const V v_j = in_register(v[j]), w_j = in_register(w[j]), next_j = in_register(next[j]);
    V column = product[j];
    for (int r = 0; r < rows; ++r) {
      const V entry = fnma(own_v[r], w_j, fnma(own_w[r], v_j, row[r][j]));
      row[r][j] = entry;
      sum[r] = fma(entry, next_j, sum[r]);
      column = fma(entry, own_next[r], column);
    }
    product[j] = column;
  }
  for (int r = 0; r < rows; ++r) product[first + r] = sum[r];
}

// Leaves reflector k in row k of the triangle `a`. `scratch` holds 2n entries.
template <class T, class Order>
POSESEEK_INLINE void tridiagonalise(Vec<T>* a, Order n, Vec<T>* diagonal, Vec<T>* off, Vec<T>* tau,
                                    Vec<T>* scratch) {
  using V = Vec<T>;
  V *w = scratch, *product = scratch + n;
  for (Size j = 0; j < n; ++j) w[j] = V(0);
  const V* v = w;  // The update by v and w is pending: each step applies the one before it.
  for (Size k = 0; k < n; ++k) {
    V* row = a + row_offset(n, k);
    const V v_k = v[k], w_k = w[k];
    for (Size j = k; j < n; ++j) {
      row[j] = fnma(v_k, w[j], fnma(w_k, v[j], row[j]));
      product[j] = V(0);
    }
    diagonal[k] = row[k] + V(0);
    if (k + 2 == n) off[k] = row[k + 1];
    if (k + 2 >= n) continue;

    make_reflector<T>(row, k + 1, n, off[k], tau[k]);
    Size i = k + 1;
    if constexpr (kRegisters == 32) {
      for (; i + 4 <= n; i += 4) update_rows<4>(a, n, i, v, w, row, product);
    }
    for (; i + 2 <= n; i += 2) update_rows<2>(a, n, i, v, w, row, product);
    if (i < n) update_rows<1>(a, n, i, v, w, row, product);

    const V factor = tau[k];
    V along(0);
    for (Size j = k + 1; j < n; ++j) along = fma(product[j], row[j], along);
    along *= factor * V(0.5);
    for (Size j = k + 1; j < n; ++j) w[j] = factor * fnma(along, row[j], product[j]);
    v = row;
  }
}

constexpr Size kReflectedColumns = 4;

// The product of the reflectors as bands, by a few columns in `block` (kReflectedColumns * n).
template <class V, class Order>
POSESEEK_INLINE void multiply_reflectors(const V* a, const V* tau, Order n, V* q, V* block) {
  constexpr Size width = kReflectedColumns;
  const Bands bands(n);
  // Column j meets only the reflectors before j, so a ragged block is cheapest on the left.
  for (Size stop = n; stop > 0; stop -= width) {
    const Size first = stop - width, last = smaller<Size>(stop - 2, n - 3);
    for (Size i = 0; i < n * width; ++i) block[i] = V(0);
    V along[width];
    for (Size c = 0; c < width; ++c) {
      if (first + c >= 0) block[(first + c) * width + c] = V(1);
      along[c] = last >= 0 && first + c > last ? a[row_offset(n, last) + first + c] : V(0);
    }
    for (Size k = last; k >= 0; --k) {
      // One pass applies reflector k and takes the dot products with reflector k - 1.
      const V *v = a + row_offset(n, k), *next = a + row_offset(n, larger<Size>(k - 1, 0));
      V step[width];
      for (Size c = 0; c < width; ++c) {
        step[c] = along[c] * tau[k];
        along[c] = first + c == k ? next[k] : V(0);
      }
      for (Size i = k + 1; i < n; ++i) {
        const V v_i = in_register(v[i]), next_i = in_register(next[i]);
        for (Size c = 0; c < width; ++c) {
          const V entry = fnma(step[c], v_i, block[i * width + c]);
          block[i * width + c] = entry;
          along[c] = fma(entry, next_i, along[c]);
        }
      }
    }
    bands.for_each([&](Size top, Size rows) {
      for (Size c = larger<Size>(0, -first); c < width; ++c) {
        V* column = q + top * n + (first + c) * rows;
        for (Size r = 0; r < rows; ++r) column[r] = block[(top + r) * width + c];
      }
    });
  }
}

}  // namespace
}  // namespace poseseek::spd
