// The QR iteration on a pack of tridiagonal matrices. Part of solver.cpp.
//
// The shift is explicit, because then a zero off the diagonal needs no bookkeeping: its rotation is
// exactly the identity. So each lane converges at its own pace, and the sweeps that other lanes
// still need leave its bits alone.
#pragma once

#include "kernels/spd/bands.hpp"

namespace poseseek::spd {
namespace {

template <class T>
struct Tridiagonal {
  using V = Vec<T>;
  V *diagonal, *off;
  // Those not yet applied to the vectors. For each step of a pair of sweeps, tan(angle / 2) and
  // sin(angle) of the first sweep, then those of the second.
  V* rotations;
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

  // For order 3: makes the first shift the eigenvalue farthest from the others, which saves half
  // the sweeps. It is mean + spread * x, where x^3 - 3x = det((T - mean) / spread).
  POSESEEK_INLINE void aim_at_outlier() {
    // Where the matrix has all but split, as at rank 1, Wilkinson's shift is the better one.
    const auto whole = min(abs(off[0]), abs(off[1])) > tolerance * V(1024);
    if (none(whole)) return;
    const V mean = (diagonal[0] + diagonal[1] + diagonal[2]) * V(T(1) / 3);
    const V a = diagonal[0] - mean, b = diagonal[1] - mean, c = diagonal[2] - mean;
    const V ab = off[0] * off[0], bc = off[1] * off[1];
    const V squares = fma(a, a, fma(b, b, c * c)) + V(2) * (ab + bc);
    const V variance = fma(squares, V(T(1) / 6), V(kEpsilon<T> * kEpsilon<T> / 16));
    const V spread = sqrt(variance), determinant = fms(a, fms(b, c, bc), c * ab);
    const V target = abs(determinant) / (variance * spread);
    V x = fma(target, fnma(target, V(T(0.01635)), V(T(1) / 6)), V(T(1.7320508)));
    for (int newton = 0; newton < (sizeof(T) == 8 ? 2 : 1); ++newton) {
      x = fma(x * x, x + x, target) / fms(x * x, V(3), V(3));
    }
    lower = select(whole, fma(copysign(spread, determinant), x, mean), lower);
    between = select(whole, V(0), between);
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

// One QR step. Its rotations are stored from entry `stored` on. The first sweep of a pair also
// fills the second's places with the identity, since that one may be shorter or never happen.
template <int packs, class T>
POSESEEK_INLINE void sweep(Tridiagonal<T> (&matrices)[packs], Span span, Size stored) {
  using V = Vec<T>;
  V shift[packs], pivot[packs], cosine[packs], sine[packs], moved[packs], above[packs];
#pragma GCC unroll 4
  for (int m = 0; m < packs; ++m) {
    shift[m] = matrices[m].wilkinson_shift();
    pivot[m] = matrices[m].diagonal[span.first] - shift[m];
    cosine[m] = V(1);
    sine[m] = moved[m] = above[m] = V(0);
  }
  for (Size i = span.first; i < span.last; ++i, stored += 4) {
    // The slow steps of all packs come first, so that each hides the latency of the others.
    V radii[packs], inverses[packs];
#pragma GCC unroll 4
    for (int m = 0; m < packs; ++m) {
      const V off = matrices[m].off[i], p = select(off == V(0), V(1), pivot[m]);
      radii[m] = sqrt(fma(p, p, off * off));
    }
#pragma GCC unroll 4
    for (int m = 0; m < packs; ++m) inverses[m] = V(1) / radii[m];
#pragma GCC unroll 4
    for (int m = 0; m < packs; ++m) {
      Tridiagonal<T>& t = matrices[m];
      const V off = t.off[i], next = t.diagonal[i + 1] - shift[m];
      const auto split = off == V(0);
      const V p = select(split, V(1), pivot[m]), size = abs(p), sign = p & V(-0.0);
      // The radius takes the pivot's sign, which keeps the cosine positive and the tangent small.
      const V radius = radii[m], inverse = inverses[m], side = off ^ sign;
      const V s = side * inverse;
      t.rotations[stored] = side / (radius + size);
      t.rotations[stored + 1] = s;
      if (stored % 4 == 0) t.rotations[stored + 2] = t.rotations[stored + 3] = V(0);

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
#pragma GCC unroll 4
  for (int m = 0; m < packs; ++m) {
    const V entry = matrices[m].diagonal[span.last] - moved[m];
    matrices[m].diagonal[span.last] = entry;
    matrices[m].set_off(span.last - 1, sine[m] * pivot[m], above[m], entry);
  }
}

// Rotates (carried, right), returns the left one and carries the right one on. As three shears, a
// rotation takes three multiply-adds instead of four.
template <class V>
POSESEEK_INLINE V turn(V& carried, V right, V tangent, V sine) {
  const V left = fma(tangent, right, carried);
  carried = fnma(sine, left, right);
  return fma(tangent, carried, left);
}

// Applies pairs of sweeps to a band of `count` rows, at most `rows`. The second of a pair follows
// one column behind the first, which halves the stores: each costs as much as two multiply-adds.
template <int rows, class V>
POSESEEK_INLINE void rotate_band(V* band, Size count, const V* rotation, const Span* spans,
                                 Size pairs) {
  if constexpr (rows > 1) {
    if (count < rows) return rotate_band<rows - 1>(band, count, rotation, spans, pairs);
  }
  for (const Span* span = spans; span != spans + pairs; ++span, rotation += 4) {
    V *column = band + span->first * rows, *const end = band + (span->last - 1) * rows;
    V ahead[rows], behind[rows];
#pragma GCC unroll 16
    for (int r = 0; r < rows; ++r) {
      ahead[r] = column[r];
      behind[r] = turn(ahead[r], in_register(column[rows + r]), rotation[0], rotation[1]);
    }
    for (; column != end; column += rows, rotation += 4) {
      const V tangent = rotation[4], sine = rotation[5];
      const V late_tangent = rotation[2], late_sine = rotation[3];
#pragma GCC unroll 16
      for (int r = 0; r < rows; ++r) {
        const V passed = turn(ahead[r], in_register(column[2 * rows + r]), tangent, sine);
        column[r] = turn(behind[r], passed, late_tangent, late_sine);
      }
    }
    const V tangent = rotation[2], sine = rotation[3];
#pragma GCC unroll 16
    for (int r = 0; r < rows; ++r) {
      column[r] = turn(behind[r], ahead[r], tangent, sine);
      column[rows + r] = behind[r];
    }
  }
}

template <class V>
[[gnu::noinline]] void rotate(V* vectors, const Bands& bands, const V* rotations, const Span* spans,
                              Size pairs) {
  bands.for_each([&](Size top, Size rows) {
    rotate_band<Bands::kMostRows>(vectors + top * bands.n, rows, rotations, spans, pairs);
  });
}

}  // namespace
}  // namespace poseseek::spd
