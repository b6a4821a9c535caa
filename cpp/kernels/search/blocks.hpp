// Loops in blocks whose size is known at compile time, so that a block stays in registers.
#pragma once

#include "kernels/simd.hpp"

namespace poseseek {
namespace {

// Covers [first, count) with body<size>(start), halving the size for what is left over.
template <int size, class Body>
POSESEEK_INLINE void for_blocks(Size count, Body&& body, Size first = 0) {
  for (; first + size <= count; first += size) body.template operator()<size>(first);
  if constexpr (size > 1) for_blocks<(size + 1) / 2>(count, body, first);
}

// Covers `count` columns, rounded up to a whole vector, with body<vectors>(column).
template <class T, int vectors, class Body>
POSESEEK_INLINE void for_vectors(Size count, Body&& body) {
  for_blocks<vectors>((count + kLanes<T> - 1) / kLanes<T>, [&]<int size>(Size vector) {
    body.template operator()<size>(vector * kLanes<T>);
  });
}

// Makes the compiler hold a value in one register. Without it, g++ loads some vectors twice and
// keeps two copies of an integer sum, one for each of its views of the lanes.
template <class V>
POSESEEK_INLINE V pinned(V value) {
  typename V::register_type held = value;
#ifdef __x86_64__
  asm("" : "+v"(held));
#endif
  return held;
}

// a + b, as a step of a long sum. Whole numbers saturate.
template <class V>
POSESEEK_INLINE V accumulated(V a, V b) {
  if constexpr (std::is_integral_v<typename V::value_type>) {
    return pinned(xsimd::sadd(a, b));
  } else {
    return a + b;
  }
}

// lanes[shift] counts up from `shift`.
template <class T>
struct alignas(kVectorBytes) ShiftOrders {
  xsimd::as_unsigned_integer_t<T> lanes[kLanes<T>][kLanes<T>];
  constexpr ShiftOrders() : lanes() {
    for (int shift = 0; shift < kLanes<T>; ++shift) {
      for (int lane = 0; lane < kLanes<T>; ++lane) lanes[shift][lane] = shift + lane;
    }
  }
};
template <class T>
constexpr ShiftOrders<T> kShiftOrders;

// `width` vectors of a tile from any column; may read up to a vector more on either side. Every
// unaligned 64-byte load crosses a cache line, so AVX-512 shifts aligned vectors instead.
template <class T, int width>
POSESEEK_INLINE void load_run(const T* from, Vec<T> (&run)[width]) {
#ifdef __AVX512F__
  const auto address = reinterpret_cast<std::uintptr_t>(from);
  const T* aligned = reinterpret_cast<const T*>(address & -kVectorBytes);
  const auto order = load(kShiftOrders<T>.lanes[address % kVectorBytes / sizeof(T)]);
  Vec<T> before = load(aligned);
#pragma GCC unroll 8
  for (int v = 0; v < width; ++v) {
    const Vec<T> after = pinned(load(aligned + (v + 1) * kLanes<T>));
    if constexpr (sizeof(T) == 2) {
      run[v] = _mm512_permutex2var_epi16(before, order, after);
    } else if constexpr (sizeof(T) == 4) {
      run[v] = _mm512_permutex2var_ps(before, order, after);
    } else {
      run[v] = _mm512_permutex2var_pd(before, order, after);
    }
    before = after;
  }
#else
  for (int v = 0; v < width; ++v) run[v] = load(from + v * kLanes<T>);
#endif
}

// The sum of one run from each of `rows`.
template <class T, int width>
POSESEEK_INLINE void sum_slope(const T* costs, const Size* offsets, Size rows,
                               Vec<T> (&sum)[width]) {
  load_run(costs + offsets[0], sum);
  for (Size row = 1; row < rows; ++row) {
    Vec<T> run[width];
    load_run(costs + offsets[row], run);
#pragma GCC unroll 8
    for (int v = 0; v < width; ++v) sum[v] = accumulated(sum[v], run[v]);
  }
}

// Moves the `kept` columns before column `count`, in whole vectors, to before column 0.
template <class T>
POSESEEK_INLINE void keep_row(T* row, Size count, Size kept) {
  for (Size at = -((kept + kLanes<T> - 1) / kLanes<T> * kLanes<T>); at < 0; at += kLanes<T>) {
    store(row + at, load(row + count + at));
  }
}

}  // namespace
}  // namespace poseseek
