#include "kernels/layout.hpp"

#include "kernels/simd.hpp"

namespace poseseek {
namespace {

// Transposes a square whose rows are `from_step` apart, and stores its rows from `skipped` on.
template <Size skipped, class T>
POSESEEK_INLINE void move_square(const T* from, Size from_step, T* to, Size to_step) {
  Vec<T> square[kLanes<T>];
#pragma GCC unroll 16
  for (Size row = 0; row < kLanes<T>; ++row, from += from_step) {
    asm("" : "+r"(from));  // or the compiler keeps a pointer for every row, and spills them
    square[row] = load(from);
  }
  transpose<T>(square);
  to += skipped * to_step;
#pragma GCC unroll 16
  for (Size row = skipped; row < kLanes<T>; ++row, to += to_step) {
    asm("" : "+r"(to));
    store(to, square[row]);
  }
}

// Asks for the next square's worth of a stream that is read or written across its rows, an order
// that the hardware does not foresee.
template <class T>
POSESEEK_INLINE void prefetch_square(const T* at) {
  constexpr Size kAheadBytes = 4096;
  for (Size byte = 0; byte < kLanes<T> * kLanes<T> * Size{sizeof(T)}; byte += 64) {
    __builtin_prefetch(reinterpret_cast<const char*>(at) + kAheadBytes + byte);
  }
}

template <class T>
void to_tile(const Frames<T>& frames, Size first, Size count, T* tile, Size stride) {
  constexpr Size lanes = kLanes<T>;
  const Size features = frames.groups * frames.values, step = frames.frame_stride;
  // Features that lie a little apart, as x and y of 3D joints do, are transposed with what is
  // between.
  const Size span =
      (frames.groups - 1) * frames.group_stride + (frames.values - 1) * frames.value_stride + 1;
  const bool spaced = lanes >= 8 && frames.value_stride >= 0 && span >= lanes &&
                      span <= 3 * features &&
                      frames.group_stride > (frames.values - 1) * frames.value_stride;
  for (Size column = 0; column < count; column += lanes) {
    const T* source = frames.data + (first + column) * step;
    const Size last = count - 1 - column;
    if (frames.dense() && features >= lanes && last >= lanes - 1) {
      Size feature = 0;
      for (; feature < features - lanes / 2; feature += lanes) {
        const Size at = smaller(feature, features - lanes);
        if (step == features) prefetch_square(source + feature * lanes);
        move_square<0>(source + at, step, tile + at * stride + column, stride);
      }
      if (feature < features) {
        const Size at = features - lanes;
        if (step == features) prefetch_square(source + feature * lanes);
        move_square<lanes / 2>(source + at, step, tile + at * stride + column, stride);
      }
      continue;
    }
    // A frame narrower than a vector is read on into the frames after it, where they adjoin.
    const bool readable =
        features >= lanes ||
        (step == features && (frames.count - first - column - lanes + 1) * features >= lanes);
    if (frames.dense() && readable) {
      for (Size block = 0; block < features; block += lanes) {
        const Size feature = larger<Size>(0, smaller(block, features - lanes));
        Vec<T> square[lanes];
#pragma GCC unroll 16
        for (Size row = 0; row < lanes; ++row) {
          square[row] = load(source + smaller(row, last) * step + feature);
        }
        transpose<T>(square);
#pragma GCC unroll 16
        for (Size row = 0; row < lanes; ++row) {
          if (row < features) store(tile + (feature + row) * stride + column, square[row]);
        }
      }
      continue;
    }
    T* target = tile + column;
    if (spaced && last >= lanes - 1) {
      T square[lanes * lanes];
      Size held = -lanes;  // the offset within a frame at which `square` begins
      for (Size group = 0; group < frames.groups; ++group) {
        for (Size value = 0; value < frames.values; ++value, target += stride) {
          const Size offset = group * frames.group_stride + value * frames.value_stride;
          if (offset >= held + lanes) {
            held = smaller(offset, span - lanes);
            prefetch_square(source + held * lanes);
            move_square<0>(source + held, step, square, lanes);
          }
          store(target, load(square + (offset - held) * lanes));
        }
      }
      continue;
    }
    for (Size group = 0; group < frames.groups; ++group) {
      for (Size value = 0; value < frames.values; ++value, target += stride) {
        const T* series = source + group * frames.group_stride + value * frames.value_stride;
        if (step == 1 && last >= lanes - 1) {
          store(target, load(series));
        } else {
          for (Size lane = 0; lane < lanes; ++lane)
            target[lane] = series[smaller(lane, last) * step];
        }
      }
    }
  }
}

template <class T>
void from_tile(const T* tile, Size stride, Size features, Size count, T* frames) {
  constexpr Size lanes = kLanes<T>;
  Size column = 0;
  for (; features >= lanes && column + lanes <= count; column += lanes) {
    for (Size block = 0; block < features; block += lanes) {
      const Size at = smaller(block, features - lanes);
      prefetch_square(frames + column * features + block * lanes);
      move_square<0>(tile + at * stride + column, stride, frames + column * features + at,
                     features);
    }
  }
  for (; column < count; ++column) {
    for (Size feature = 0; feature < features; ++feature) {
      frames[column * features + feature] = tile[feature * stride + column];
    }
  }
}

template <class T>
bool has_unusual(const T* tile, Size stride, Size rows, Size count, T limit) {
  // As integers, magnitudes keep their order and NaN lies above them all.
  using Bits = xsimd::as_integer_t<T>;
  const auto magnitude = [](Vec<T> value) { return xsimd::bitwise_cast<Bits>(xsimd::abs(value)); };
  Vec<Bits> most(0);
  for (; rows > 0; --rows, tile += stride) {
    Vec<Bits> row(0);
    for (Size at = 0; at < count; at += kLanes<T>)
      row = xsimd::max(row, magnitude(load(tile + at)));
    most = xsimd::max(most, row);
  }
  return xsimd::any(most >= magnitude(Vec<T>(limit)));
}

template <class T>
constexpr LayoutKernels<T> kTable{to_tile<T>, from_tile<T>, has_unusual<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(LayoutKernels, kTable)

}  // namespace poseseek
