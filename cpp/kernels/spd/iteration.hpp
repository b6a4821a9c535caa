// The QR iteration on a pack of tridiagonal matrices. Part of solver.cpp.
//
// The shift is explicit, because then a zero off the diagonal needs no bookkeeping: its rotation is
// exactly the identity. So each lane converges at its own pace, and the sweeps that other lanes
// still need leave its bits alone.
#pragma once

#include "kernels/spd/pack.hpp"

namespace poseseek::spd {
namespace {

template <class T>
struct Tridiagonal {
  using V = Vec<T>;
  V *diagonal, *off;
  V* rotations;  // tan(angle / 2) and sin(angle) of those not yet applied to the vectors
  V tolerance;
  V upper, lower, between;  // each lane's last 2 x 2 block that has not converged

  // Stores off[i], or zero if it is negligible. `above` and `below` are its diagonal neighbours.
  POSESEEK_INLINE void set_off(Size i, V value, V above, V below) {
    const auto kept = abs(value) > tolerance;
    off[i] = select(kept, value, V(0));
    upper = select(kept, above, upper);
    lower = select(kept, below, lower);
    between = select(kept, value, between);
  }

  POSESEEK_INLINE V wilkinson_shift() const {
    const V half = (upper - lower) * V(0.5), square = between * between;
    const V root = sqrt(fma(half, half, square + V(kLeastNormal<T>)));
    return lower - square / (half + copysign(root, half));
  }
};

// A sweep rotates rows i and i + 1 for each i in [first, last).
struct Span {
  Size first, last;
};

template <int packs, class T>
POSESEEK_INLINE void narrow(const Tridiagonal<T> (&matrices)[packs], Span& span) {
  const auto converged = [&](Size i) {
    Vec<T> bits = matrices[0].off[i];
    for (int m = 1; m < packs; ++m) bits |= matrices[m].off[i];
    return all(bits == Vec<T>(0));
  };
  while (span.first < span.last && converged(span.last - 1)) --span.last;
  while (span.first < span.last && converged(span.first)) ++span.first;
}

// One QR step. Its rotations are stored from entry `stored` on.
template <int packs, class T>
POSESEEK_INLINE void sweep(Tridiagonal<T> (&matrices)[packs], Span span, Size stored) {
  using V = Vec<T>;
  V shift[packs], pivot[packs], cosine[packs], sine[packs], moved[packs], above[packs];
#pragma GCC unroll 2
  for (int m = 0; m < packs; ++m) {
    shift[m] = matrices[m].wilkinson_shift();
    pivot[m] = matrices[m].diagonal[span.first] - shift[m];
    cosine[m] = V(1);
    sine[m] = moved[m] = above[m] = V(0);
  }
  for (Size i = span.first; i < span.last; ++i, stored += 2) {
#pragma GCC unroll 2
    for (int m = 0; m < packs; ++m) {
      Tridiagonal<T>& t = matrices[m];
      const V off = t.off[i], next = t.diagonal[i + 1] - shift[m];
      const auto split = off == V(0);
      const V p = select(split, V(1), pivot[m]), size = abs(p), sign = p & V(-0.0);
      // The radius takes the pivot's sign, which keeps the cosine positive and the tangent small.
      const V radius = sqrt(fma(p, p, off * off)), inverse = V(1) / radius, side = off ^ sign;
      const V s = side * inverse;
      t.rotations[stored] = side / (radius + size);
      t.rotations[stored + 1] = s;

      // The diagonal changes by differences, which vanish exactly where the sine does.
      const V move = s * s * fma(cosine[m], pivot[m], next);
      const V entry = t.diagonal[i] + (move - moved[m]);
      t.diagonal[i] = entry;
      t.set_off(i - 1, sine[m] * select(split, pivot[m], radius ^ sign), above[m], entry);
      pivot[m] = fms(size, next, cosine[m] * off * side) * inverse;
      cosine[m] = size * inverse;
      sine[m] = s, moved[m] = move, above[m] = entry;
    }
  }
#pragma GCC unroll 2
  for (int m = 0; m < packs; ++m) {
    const V entry = matrices[m].diagonal[span.last] - moved[m];
    matrices[m].diagonal[span.last] = entry;
    matrices[m].set_off(span.last - 1, sine[m] * pivot[m], above[m], entry);
  }
}

// Applies stored sweeps to `count` rows, at most `rows`, which stay in the first-level cache.
// A rotation is three shears: three multiply-adds instead of four.
template <int rows, class V>
POSESEEK_INLINE void rotate_rows(V* vectors, Size n, Size count, const V* rotation,
                                 const Span* spans, Size sweeps) {
  if constexpr (rows > 1) {
    if (count < rows) return rotate_rows<rows - 1>(vectors, n, count, rotation, spans, sweeps);
  }
  for (const Span* span = spans; span != spans + sweeps; ++span) {
    V *column = vectors + span->first, *const end = vectors + span->last, carried[rows];
#pragma GCC unroll 16
    for (int r = 0; r < rows; ++r) carried[r] = column[r * n];
    for (; column != end; ++column, rotation += 2) {
      const V tangent = rotation[0], sine = rotation[1];
#pragma GCC unroll 16
      for (int r = 0; r < rows; ++r) {
        const V right = column[r * n + 1], left = fma(tangent, right, carried[r]);
        carried[r] = fnma(sine, left, right);
        column[r * n] = fma(tangent, carried[r], left);
      }
    }
#pragma GCC unroll 16
    for (int r = 0; r < rows; ++r) column[r * n] = carried[r];
  }
}

template <class V>
[[gnu::noinline]] void rotate(V* vectors, Size n, const V* rotations, const Span* spans,
                              Size sweeps) {
  constexpr int kMostRows = 10;
  const Size most = n * kMostRows * Size{sizeof(V)} <= 32768 ? kMostRows : 7;
  for (Size row = 0, blocks = (n + most - 1) / most; blocks > 0; --blocks) {
    const Size count = blocks == 1 ? n - row : (n - row) / blocks;
    rotate_rows<kMostRows>(vectors + row * n, n, count, rotations, spans, sweeps);
    row += count;
  }
}

}  // namespace
}  // namespace poseseek::spd
