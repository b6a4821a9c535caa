// One row of elastic matching (window.hpp), for floating-point values and for 16-bit levels.
#pragma once

#include "kernels/search/blocks.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {
namespace {

template <class T, bool timed>
POSESEEK_INLINE void extend_row(const PathRow<T> before, const StepRange<T> steps, Size count,
                                const PathRow<T> row) {
  for_vectors<T, kRegisters / (timed ? 8 : 4)>(count, [&]<int width>(Size column) {
    Vec<T> best[width], elapsed[width], total[width], time[width];
    load_run(before.total + column - steps.usual, best);
    if constexpr (timed) {
      load_run(before.elapsed + column - steps.usual, elapsed);
      for (Vec<T>& each : elapsed) each += T(steps.usual);
    }
    for (Size step = steps.least; step <= steps.most; ++step) {
      if (step == steps.usual) continue;
      const Vec<T> penalty(steps.penalty(step));
      load_run(before.total + column - step, total);
      if constexpr (timed) load_run(before.elapsed + column - step, time);
#pragma GCC unroll 8
      for (int v = 0; v < width; ++v) {
        total[v] = accumulated(total[v], penalty);
        if constexpr (timed) {
          elapsed[v] = xsimd::select(total[v] < best[v], time[v] + T(step), elapsed[v]);
        }
        best[v] = xsimd::min(total[v], best[v]);
      }
    }
#pragma GCC unroll 8
    for (int v = 0; v < width; ++v) {
      const Size at = column + v * kLanes<T>;
      store(row.total + at, accumulated(load(row.total + at), best[v]));
      if constexpr (timed) store(row.elapsed + at, elapsed[v]);
    }
  });
}

}  // namespace
}  // namespace poseseek
