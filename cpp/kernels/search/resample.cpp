#include "kernels/search/resample.hpp"

#include "kernels/simd.hpp"

namespace poseseek {
namespace {

// Calls write(before, after, fraction, target) for each frame of the result. Positions are exact
// fractions over `spans`, advanced without a division.
template <class T, class Write>
POSESEEK_INLINE void for_frames(const Frames<T>& source, Size length, bool linear, Size first,
                                Size count, T* target, Write write) {
  const Size spans = 2 * larger<Size>(length - 1, 1), advance = 2 * (source.count - 1);
  const auto start = static_cast<__int128>(first) * advance + (linear ? 0 : spans / 2);
  Size frame = static_cast<Size>(start / spans), remainder = static_cast<Size>(start % spans);
  const Size whole = advance / spans, part = advance % spans;
  const Size features = source.groups * source.values, stride = source.frame_stride;
  const double unit = 1.0 / static_cast<double>(spans);
  for (; count > 0; --count, target += features) {
    const T* before = source.data + frame * stride;
    if (linear && remainder) {
      write(before, before + stride, static_cast<T>(static_cast<double>(remainder) * unit), target);
    } else {
      write(before, nullptr, T(0), target);
    }
    remainder += part;
    const bool carry = remainder >= spans;
    frame += whole + carry;
    remainder -= carry ? spans : 0;
  }
}

// A frame that is hit exactly is copied, so that a missing neighbour does not spread.
template <class T, class After>
POSESEEK_INLINE auto blend(auto read, const T* before, After after, T fraction, Size at) {
  if constexpr (std::is_null_pointer_v<After>) {
    return read(before + at);
  } else {
    return read(before + at) + fraction * (read(after + at) - read(before + at));
  }
}

template <class T>
void resample(const Frames<T>& source, Size length, bool linear, Size first, Size count,
              T* target) {
  const Size features = source.groups * source.values;
  const bool dense = source.dense();
  const auto run = [&](auto write) {
    for_frames(source, length, linear, first, count, target, write);
  };
  const auto one = [](const T* from) { return *from; };
  if (dense && features >= kLanes<T>) {
    run([features](const T* before, auto after, T fraction, T* frame) {
      const Size last = features - kLanes<T>;
      for (Size at = 0; at < last; at += kLanes<T>) {
        store(frame + at, blend(load<T>, before, after, fraction, at));
      }
      store(frame + last, blend(load<T>, before, after, fraction, last));
    });
  } else if (features == 1) {
    run([one](const T* before, auto after, T fraction, T* frame) {
      *frame = blend(one, before, after, fraction, 0);
    });
  } else if (dense) {
    run([one, features](const T* before, auto after, T fraction, T* __restrict frame) {
      for (Size at = 0; at < features; ++at) frame[at] = blend(one, before, after, fraction, at);
    });
  } else {
    run([one, source](const T* before, auto after, T fraction, T* frame) {
      for (Size value = 0; value < source.values; ++value) {
        for (Size group = 0; group < source.groups; ++group) {
          const Size at = group * source.group_stride + value * source.value_stride;
          frame[group * source.values + value] = blend(one, before, after, fraction, at);
        }
      }
    });
  }
}

template <class T>
constexpr ResampleKernels<T> kTable{resample<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(ResampleKernels, kTable)

}  // namespace poseseek
