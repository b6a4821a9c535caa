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

}  // namespace
}  // namespace poseseek
