// A pack's entries as vectors. For kernel sources alone.
#pragma once

#include "kernels/simd.hpp"
#include "kernels/spd/tables.hpp"

namespace poseseek::spd {
namespace {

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

// 0 for a finite value and NaN otherwise, so that a sum of these tests many values at once.
template <class V>
POSESEEK_INLINE V poison(V value) {
  return value - value;
}

}  // namespace
}  // namespace poseseek::spd
