#include "kernels/layout.hpp"

#include "kernels/simd.hpp"

namespace poseseek {
namespace {

// Stores vectors in a tile. If `checked`, it also sums their squares, which shows a NaN or a huge
// value at one operation a vector.
template <class T, bool checked>
struct Writer {
  Vec<T> squares[4] = {Vec<T>(0), Vec<T>(0), Vec<T>(0), Vec<T>(0)};

  // Calls that follow one another should differ in `turn`, so that their sums do not wait.
  POSESEEK_INLINE void put(T* to, Vec<T> value, Size turn = 0) {
    store(to, value);
    if constexpr (checked) squares[turn % 4] = xsimd::fma(value, value, squares[turn % 4]);
  }
  POSESEEK_INLINE Vec<T> total() const {
    return (squares[0] + squares[1]) + (squares[2] + squares[3]);
  }
};

// Transposes a square whose rows are `from_step` apart, and stores its rows from `skipped` on.
template <Size skipped, class T, class Out = Writer<T, false>>
POSESEEK_INLINE void move_square(const T* from, Size from_step, T* to, Size to_step,
                                 Out&& out = {}) {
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
    out.put(to, square[row], row);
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

// Takes from `more` the lanes of load_every that lie in it. It was read at `start`.
template <int step, int start, class T, int... lane>
POSESEEK_INLINE Vec<T> take_lanes(Vec<T> others, Vec<T> more, std::integer_sequence<int, lane...>) {
  constexpr auto source = [](int at) {
    const int place = at * step - start;
    return place >= 0 && place < int{kLanes<T>} ? int{kLanes<T>} + place : at;
  };
#ifdef __clang__
  return __builtin_shufflevector(others.data, more.data, source(lane)...);
#else
  using Order [[gnu::vector_size(sizeof more)]] = xsimd::as_integer_t<T>;
  return __builtin_shuffle(others.data, more.data, Order{source(lane)...});
#endif
}

// Lane i of the result is from[i * step]. Nothing is read before the first or after the last.
template <int step, class T, int part = 0>
POSESEEK_INLINE Vec<T> load_every(const T* from) {
  constexpr int lanes = kLanes<T>, lowest = step < 0 ? (lanes - 1) * step : 0;
  constexpr int last_start = (step < 0 ? 0 : (lanes - 1) * step) - (lanes - 1);
  constexpr int start = lowest + part * lanes < last_start ? lowest + part * lanes : last_start;
  const Vec<T> more = load(from + start);
  Vec<T> others = more;
  if constexpr (start < last_start) others = load_every<step, T, part + 1>(from);
  return take_lanes<step, start, T>(others, more, std::make_integer_sequence<int, lanes>());
}

// The ways to fill a tile. Each takes a whole number of vectors of frames unless it says otherwise,
// and gives its Writer's total.
template <class T, bool checked>
struct Filling {
  static constexpr Size lanes = kLanes<T>;
  // One of the two axes of a frame, and the distance in the tile between its rows.
  struct Axis {
    Size count, stride, tile_stride;
  };

  const T* data;  // the first frame's value at the lowest address
  Size step;
  Axis outer, inner;  // turned to run towards higher addresses, with `inner` the shorter stride
  T* tile;            // the row of the value at `data`

  POSESEEK_INLINE Size features() const { return outer.count * inner.count; }
  POSESEEK_INLINE Size span() const {
    return (outer.count - 1) * outer.stride + (inner.count - 1) * inner.stride + 1;
  }
  // The values that must be transposed to get a frame's features: its span, or a run for each
  // step of the outer axis.
  POSESEEK_INLINE Size covering() const {
    const Size run = (inner.count - 1) * inner.stride + 1;
    return smaller(span(), outer.count * ((run + lanes - 1) / lanes * lanes));
  }
  // Calls body(offset within a frame, row of the tile).
  POSESEEK_INLINE void for_features(auto body) const {
    for (Size a = 0; a < outer.count; ++a) {
      for (Size b = 0; b < inner.count; ++b) {
        body(a * outer.stride + b * inner.stride,
             tile + a * outer.tile_stride + b * inner.tile_stride);
      }
    }
  }

  // For a feature whose frames lie close together, as in Fortran order or `joints[:, bones]`.
  template <int fixed_step>
  [[gnu::noinline, gnu::flatten]] static Vec<T> along_time(const Filling self, Size count) {
    Writer<T, checked> out;
    self.for_features([&](Size offset, T* row) {
      for (Size column = 0; column < count; column += lanes) {
        out.put(row + column, load_every<fixed_step>(self.data + offset + column * fixed_step));
      }
    });
    return out.total();
  }

  // For frames of at least a vector, whose features lie in one piece and in order.
  [[gnu::noinline, gnu::flatten]] static Vec<T> dense(const Filling self, Size count, Size stride) {
    Writer<T, checked> out;
    const Size features = self.features(), step = self.step;
    for (Size column = 0; column < count; column += lanes) {
      const T* const source = self.data + column * step;
      Size feature = 0;
      for (; feature < features - lanes / 2; feature += lanes) {
        const Size at = smaller(feature, features - lanes);
        if (step == features) prefetch_square(source + feature * lanes);
        move_square<0>(source + at, step, self.tile + at * stride + column, stride, out);
      }
      if (feature < features) {
        const Size at = features - lanes;
        if (step == features) prefetch_square(source + feature * lanes);
        move_square<lanes / 2>(source + at, step, self.tile + at * stride + column, stride, out);
      }
    }
    return out.total();
  }

  // For any frames from which a vector may be read, up to `readable` values from `data`'s place.
  // Features that lie a little apart, as x and y of 3D joints do, are transposed with what is
  // between. It takes any columns.
  [[gnu::noinline, gnu::flatten]] static Vec<T> spaced(const Filling self, Size column, Size stop,
                                                       Size readable) {
    Writer<T, checked> out;
    for (; column < stop; column += lanes) {
      const T* const source = self.data + column * self.step;
      const Size last = stop - 1 - column;
      Vec<T> square[lanes];
      Size held = -lanes;  // the offset within a frame at which `square` begins
      self.for_features([&](Size offset, T* row) {
        if (offset < held || offset >= held + lanes) {
          held = smaller(offset, readable - lanes);
          Vec<T> rows[lanes];
          const T* from = source + held;
#pragma GCC unroll 16
          for (Size lane = 0; lane < lanes; from += lane++ < last ? self.step : 0) {
            asm("" : "+r"(from));
            rows[lane] = load(from);
          }
          transpose<T>(rows);
#pragma GCC unroll 16
          for (Size lane = 0; lane < lanes; ++lane) square[lane] = rows[lane];
        }
        out.put(row + column, square[offset - held]);
      });
    }
    return out.total();
  }

  // For anything. It takes any columns.
  [[gnu::noinline, gnu::flatten]] static Vec<T> one_by_one(const Filling self, Size first,
                                                           Size stop) {
    for (Size column = first; column < stop; column += lanes) {
      const Size last = stop - 1 - column;
      self.for_features([&](Size offset, T* row) {
        const T* const series = self.data + offset + column * self.step;
        for (Size lane = 0; lane < lanes; ++lane)
          row[column + lane] = series[smaller(lane, last) * self.step];
      });
    }
    Writer<T, checked> out;
    if constexpr (checked) {
      self.for_features([&](Size, T* row) {
        for (Size column = first; column < stop; column += lanes)
          out.put(row + column, load(row + column));
      });
    }
    return out.total();
  }
};

template <class T, bool checked>
POSESEEK_INLINE Vec<T> fill_tile(const Frames<T>& frames, Size first, Size count, T* tile,
                                 Size stride) {
  using Fill = Filling<T, checked>;
  constexpr Size lanes = kLanes<T>;
  const Size step = frames.frame_stride;
  Fill fill{frames.data + first * step,
            step,
            {frames.groups, frames.group_stride, frames.values * stride},
            {frames.values, frames.value_stride, stride},
            tile};
  for (auto* axis : {&fill.outer, &fill.inner}) {
    if (axis->stride >= 0) continue;
    fill.data += (axis->count - 1) * axis->stride;
    fill.tile += (axis->count - 1) * axis->tile_stride;
    *axis = {axis->count, -axis->stride, -axis->tile_stride};
  }
  if (fill.inner.count == 1 || (fill.outer.count > 1 && fill.inner.stride > fill.outer.stride)) {
    const auto inner = fill.inner;
    fill.inner = fill.outer;
    fill.outer = inner;
  }

  Vec<T> squares(0);
  Size done = count / lanes * lanes;
  static constexpr decltype(&Fill::template along_time<1>) kAlongTime[] = {
      Fill::template along_time<-3>, Fill::template along_time<-2>,
      Fill::template along_time<-1>, nullptr,
      Fill::template along_time<1>,  Fill::template along_time<2>,
      Fill::template along_time<3>,  Fill::template along_time<4>};
  if (done > 0 && frames.dense() && fill.features() >= lanes) {
    squares = Fill::dense(fill, done, stride);
  } else if (done > 0 && step >= -3 && step <= 4 && step != 0) {
    squares = kAlongTime[step + 3](fill, done);
  } else {
    done = 0;
  }
  if (done < count && fill.span() >= lanes && fill.covering() <= 4 * fill.features() &&
      lanes >= 4) {
    return squares + Fill::spaced(fill, done, count, fill.span());
  }
  if (frames.adjoin() && step < lanes && step > 0) {
    // A frame narrower than a vector is read on into the frames after it.
    const Size safe = frames.count - first - (lanes - 1) / step;
    const Size stop = safe >= count ? count : larger(done, safe / lanes * lanes);
    squares += Fill::spaced(fill, done, stop, lanes);
    done = stop;
  }
  return done < count ? squares + Fill::one_by_one(fill, done, count) : squares;
}

template <class T>
void to_tile(const Frames<T>& frames, Size first, Size count, T* tile, Size stride) {
  fill_tile<T, false>(frames, first, count, tile, stride);
}

template <class T>
bool to_tile_checked(const Frames<T>& frames, Size first, Size count, T* tile, Size stride,
                     T limit) {
  return !xsimd::all(fill_tile<T, true>(frames, first, count, tile, stride) <
                     Vec<T>(limit * limit));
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
constexpr LayoutKernels<T> kTable{to_tile<T>, from_tile<T>, to_tile_checked<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(LayoutKernels, kTable)

}  // namespace poseseek
