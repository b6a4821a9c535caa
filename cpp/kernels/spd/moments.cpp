// Means and scatter matrices, with lanes along the features.
#include "kernels/spd/pack.hpp"

namespace poseseek::spd {
namespace {

// Two passes, because a running sum of squares cancels when the mean dwarfs the spread.
template <class T>
void scatter(const T* rows, Size count, Size width, Size pitch, T scale, T* centred, T* mean,
             T* result) {
  using V = Vec<T>;
  constexpr Size lanes = kLanes<T>, tile = 8;
  // Long runs are summed in blocks, which keeps rounding error small in single precision.
  constexpr Size block = 512;
  for (Size left = 0; left < width; left += lanes) {
    // A vector may run on into the next row, which is harmless, but not past the last.
    const auto read = [&](Size row) {
      const Size at = row * width + left, remaining = count * width - at;
      if (remaining >= lanes) return load(rows + at);
      T tail[lanes] = {};
      for (Size lane = 0; lane < remaining; ++lane) tail[lane] = rows[at + lane];
      return load(tail);
    };
    const V origin = read(0);
    V sum(0);
    for (Size first = 0; first < count; first += block) {
      V part(0);
      for (Size row = first; row < smaller(count, first + block); ++row) {
        const V offset = read(row) - origin;
        store(centred + row * pitch + left, offset);
        part += offset;
      }
      sum += part;
    }
    sum /= V(static_cast<T>(count));
    store(mean + left, origin + sum);
    for (T* at = centred + left; at < centred + count * pitch; at += pitch) {
      store(at, load(at) - sum);
    }
  }
  for (Size first = 0; first < count; first += block) {
    const T* const end = centred + smaller(count, first + block) * pitch;
    for (Size top = 0; top < width; top += tile) {
      for (Size left = 0; left < width; left += lanes) {
        V sum[tile];
        for (V& entry : sum) entry = V(0);
        for (const T* row = centred + first * pitch; row != end; row += pitch) {
          const V across = load(row + left);
          for (Size r = 0; r < tile; ++r) sum[r] = fma(V(row[top + r]), across, sum[r]);
        }
        for (Size r = 0; r < tile; ++r) {
          T* target = result + (top + r) * pitch + left;
          store(target, fma(sum[r], V(scale), first ? load(target) : V(0)));
        }
      }
    }
  }
}

template <class T>
constexpr MomentKernels<T> kTable{scatter<T>};

}  // namespace
}  // namespace poseseek::spd

namespace poseseek {
POSESEEK_EXPORT_FLOAT_TABLES(spd::MomentKernels, spd::kTable)
}
