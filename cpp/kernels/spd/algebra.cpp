// Products and changes of shape on packs.
#include "kernels/spd/pack.hpp"

namespace poseseek::spd {
namespace {

template <class T>
LaneMask fold(const T* square, Size n, Part part, T* triangle) {
  using V = Vec<T>;
  const V* a = entries(square);
  V *target = entries(triangle), spoiled(0);
  for (Size i = 0; i < n; ++i) {
    for (Size j = i; j < n; ++j) {
      const V upper = a[i * n + j], lower = a[j * n + i];
      spoiled |= poison(upper) | poison(lower);
      V entry = part == Part::upper ? upper : lower;
      if (part == Part::mean) entry = fma(upper, V(0.5), lower * V(0.5));
      *target++ = entry + V(0);  // No -0, which the shortcut of ReEig alone would preserve.
    }
  }
  return lanes_where(isnan(spoiled));
}

template <class T>
void unfold(const T* triangle, Size n, T* square) {
  const Vec<T>* source = entries(triangle);
  Vec<T>* a = entries(square);
  for (Size i = 0; i < n; ++i) {
    for (Size j = i; j < n; ++j) a[i * n + j] = a[j * n + i] = *source++;
  }
}

template <class T>
void scale_off_diagonal(T* triangle, Size n, T factor) {
  for (Size i = 0; i < n; ++i) {
    Vec<T>* row = entries(triangle) + row_offset(n, i);
    for (Size j = i + 1; j < n; ++j) row[j] *= Vec<T>(factor);
  }
}

template <class T>
void multiply(T* target, const T* factors, Size count) {
  for (Size k = 0; k < count; ++k) entries(target)[k] *= entries(factors)[k];
}

template <class T>
void add(T* target, const T* terms, Size count) {
  for (Size k = 0; k < count; ++k) entries(target)[k] += entries(terms)[k];
}

// result = A diag(weights) B', with A(i, k) = a[i * down + k * across] and B a square. Null weights
// are ones. A symmetric result is written as a triangle. `panel` holds tile * n entries.
template <int tile, bool symmetric, class V, class Order>
POSESEEK_INLINE void tiled_product(const V* a, Size down, Size across, const V* weights, const V* b,
                                   Order n, V* result, V* panel) {
  for (Size top = 0; top < n; top += tile) {
    for (int r = 0; r < tile; ++r) {
      const V* row = a + smaller<Size>(top + r, n - 1) * down;
      for (Size k = 0; k < n; ++k) {
        panel[k * tile + r] = weights ? row[k * across] * weights[k] : row[k * across];
      }
    }
    for (Size left = symmetric ? top : 0; left < n; left += tile) {
      const V* rows[tile];
      V sum[tile][tile];
      for (int c = 0; c < tile; ++c) {
        rows[c] = b + smaller<Size>(left + c, n - 1) * n;
        for (int r = 0; r < tile; ++r) sum[r][c] = V(0);
      }
      for (Size k = 0; k < n; ++k) {
        for (int c = 0; c < tile; ++c) {
          const V entry = rows[c][k];
          for (int r = 0; r < tile; ++r) sum[r][c] = fma(panel[k * tile + r], entry, sum[r][c]);
        }
      }
#pragma GCC unroll 4
      for (int r = 0; r < tile; ++r) {
        const Size i = top + r, offset = symmetric ? row_offset(n, i) : i * n;
#pragma GCC unroll 4
        for (int c = 0; c < tile; ++c) {
          const Size j = left + c;
          if (j < n && (symmetric ? i <= j : i < n)) result[offset + j] = sum[r][c];
        }
      }
    }
  }
}

template <bool symmetric, class V>
[[gnu::noinline]] void product(const V* a, Size down, Size across, const V* weights, const V* b,
                               Size n, V* result, V* panel) {
  if (n == 3) {
    tiled_product<3, symmetric>(a, down, across, weights, b, Three{}, result, panel);
  } else {
    tiled_product<kRegisters == 32 ? 4 : 3, symmetric>(a, down, across, weights, b, n, result,
                                                       panel);
  }
}

template <class T>
void compose(const T* vectors, const T* weights, Size n, T* triangle, T* scratch) {
  const Vec<T>* v = entries(vectors);
  product<true>(v, n, 1, entries(weights), v, n, entries(triangle), entries(scratch));
}

template <class T>
void congruence(const T* square, bool transposed, const T* triangle, Size n, T* result,
                T* scratch) {
  using V = Vec<T>;
  V *full = entries(scratch), *half = full + n * n, *panel = half + n * n;
  const Size down = transposed ? 1 : n, across = transposed ? n : 1;
  unfold(triangle, n, scratch);
  product<false, V>(entries(square), down, across, nullptr, full, n, half, panel);
  product<true, V>(entries(square), down, across, nullptr, half, n, entries(result), panel);
}

// Factors A - floor I as L D L', a row at a time, and stops once every lane has failed.
template <class T>
LaneMask exceeds(const T* triangle, Size n, T floor, T* scratch) {
  using V = Vec<T>;
  constexpr Size width = 4;
  V *inverses = entries(scratch), *factors = inverses + n, *u = factors + n;
  xsimd::batch_bool<T> positive(true);
  for (Size k = 0; k < n; ++k) {
    const V* source = entries(triangle) + row_offset(n, k);
    V* row = u + row_offset(n, k);
    V pivot = source[k] - V(floor);
    for (Size m = 0; m < k; ++m) {
      const V entry = u[row_offset(n, m) + k];
      factors[m] = entry * inverses[m];
      pivot = fnma(factors[m], entry, pivot);
    }
    positive = positive & (pivot > V(0));
    if (none(positive)) break;
    inverses[k] = select(positive, V(1) / pivot, V(0));
    // The last block runs past the row's end, into entries that are rewritten or never used.
    for (Size left = k + 1; left < n; left += width) {
      V sum[width];
      for (Size c = 0; c < width; ++c) sum[c] = source[smaller(left + c, n - 1)];
      const V* above = u + left;
      for (Size m = 0; m < k; ++m, above += n - m) {
        for (Size c = 0; c < width; ++c) sum[c] = fnma(factors[m], above[c], sum[c]);
      }
      for (Size c = 0; c < width; ++c) row[left + c] = sum[c];
    }
  }
  return lanes_where(positive);
}

template <class T>
void set_aside(T* triangle, Size n, LaneMask lanes, T* aside) {
  using V = Vec<T>;
  T flags[kLanes<T>];
  for (Size lane = 0; lane < kLanes<T>; ++lane) flags[lane] = static_cast<T>(lanes >> lane & 1);
  const auto chosen = load(flags) != V(0);
  for (Size i = 0; i < n; ++i) {
    V *row = entries(triangle) + row_offset(n, i), *kept = entries(aside) + row_offset(n, i);
    kept[i] = V(0);
    for (Size j = i + 1; j < n; ++j) {
      kept[j] = select(chosen, row[j], V(0));
      row[j] = select(chosen, V(0), row[j]);
    }
  }
}

template <class T>
constexpr AlgebraKernels<T> kTable{fold<T>,       unfold<T>,  scale_off_diagonal<T>,
                                   multiply<T>,   add<T>,     compose<T>,
                                   congruence<T>, exceeds<T>, set_aside<T>};

}  // namespace
}  // namespace poseseek::spd

namespace poseseek {
POSESEEK_EXPORT_FLOAT_TABLES(spd::AlgebraKernels, spd::kTable)
}
