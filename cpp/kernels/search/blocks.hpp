// Loops in blocks whose size is known at compile time, so that a block stays in registers.
#pragma once

#include "kernels/simd.hpp"

namespace poseseek {
namespace {

// Covers [first, count) with body<size>(start), halving the size for what is left over.
template <int size, class Body>
POSESEEK_INLINE void for_blocks(Size count, Body&& body, Size first = 0) {
  for (; first + size <= count; first += size) body.template operator()<size>(first);
  if constexpr (size > 1) for_blocks<size / 2>(count, body, first);
}

// Covers `count` columns, rounded up to a whole vector, with body<vectors>(column).
template <class T, int vectors, class Body>
POSESEEK_INLINE void for_vectors(Size count, Body&& body) {
  for_blocks<vectors>((count + kLanes<T> - 1) / kLanes<T>, [&]<int size>(Size vector) {
    body.template operator()<size>(vector * kLanes<T>);
  });
}

// lanes[shift] counts up from `shift`.
template <class T>
struct alignas(kVectorBytes) ShiftOrders {
  xsimd::as_integer_t<T> lanes[kLanes<T>][kLanes<T>];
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
    Vec<T> after = load(aligned + (v + 1) * kLanes<T>);
    asm("" : "+v"(after.data));  // or the compiler loads it twice
    if constexpr (sizeof(T) == 4) {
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

}  // namespace
}  // namespace poseseek
