// A pack's entries as vectors. For kernel sources alone.
#pragma once

#include "kernels/simd.hpp"
#include "kernels/spd/tables.hpp"

namespace poseseek::spd {
namespace {

// At the commonest tiny order, loop control would cost more than the arithmetic, so the hottest
// templates are also compiled with it as a constant.
using Three = std::integral_constant<Size, 3>;

template <class T>
constexpr T kEpsilon = std::numeric_limits<T>::epsilon();
template <class T>
constexpr T kLeastNormal = std::numeric_limits<T>::min();

template <class T>
POSESEEK_INLINE Vec<T>* entries(T* pack) {
  return reinterpret_cast<Vec<T>*>(pack);
}

template <class T>
POSESEEK_INLINE const Vec<T>* entries(const T* pack) {
  return reinterpret_cast<const Vec<T>*>(pack);
}

template <class Condition>
POSESEEK_INLINE LaneMask lanes_where(Condition condition) {
  return static_cast<LaneMask>(condition.mask());
}

// Keeps g++ from loading a value again for each instruction that uses it.
template <class V>
POSESEEK_INLINE V in_register(V value) {
#ifdef __x86_64__
  auto held = value.data;
  asm("" : "+v"(held));
  return held;
#else
  return value;
#endif
}

// 0 for a finite value and NaN otherwise, so that a sum of these tests many values at once.
template <class V>
POSESEEK_INLINE V poison(V value) {
  return value - value;
}

}  // namespace
}  // namespace poseseek::spd
