// How the solver keeps eigenvectors while it works on them. Part of solver.cpp.
#pragma once

#include "kernels/spd/pack.hpp"

namespace poseseek::spd {
namespace {

// A square cut into bands of rows, each stored column by column in the place of those rows. A band
// fits in the first-level cache, and a rotation of its columns reads one run of memory.
struct Bands {
  static constexpr Size kMostRows = kRegisters == 32 ? 10 : 4;
  Size n, rows, taller;  // the first `taller` bands have one more row

  explicit Bands(Size order) : n(order), rows(order), taller(0) {
    if (n <= kMostRows) return;
    const Size most = n <= 56 ? kMostRows : smaller<Size>(kMostRows, 8),
               count = (n + most - 1) / most;
    rows = n / count;
    taller = n % count;
  }

  // Calls body(top row, rows) for each band.
  template <class Body>
  POSESEEK_INLINE void for_each(Body body) const {
    for (Size top = 0, index = 0; top < n; ++index) {
      const Size height = rows + (index < taller);
      body(top, height);
      top += height;
    }
  }

  // Back to row by row. `scratch` holds kMostRows * n entries.
  template <class V>
  POSESEEK_INLINE void straighten(V* square, V* scratch) const {
    for_each([&](Size top, Size height) {
      V* band = square + top * n;
      if (height == n) {
        for (Size i = 1; i < n; ++i) {
          for (Size j = 0; j < i; ++j) {
            const V entry = band[i * n + j];
            band[i * n + j] = band[j * n + i];
            band[j * n + i] = entry;
          }
        }
        return;
      }
      for (Size k = 0; k < height * n; ++k) scratch[k] = band[k];
      for (Size i = 0; i < height; ++i) {
        for (Size j = 0; j < n; ++j) band[i * n + j] = scratch[j * height + i];
      }
    });
  }
};

}  // namespace
}  // namespace poseseek::spd
