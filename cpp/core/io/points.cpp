#include "core/io/points.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace poseseek {
namespace {

constexpr float kMissing = std::numeric_limits<float>::quiet_NaN();

// A loop of its own is vectorised.
void blank_infinite(float* value, const float* end) {
  for (; value != end; ++value) *value = std::isinf(*value) ? kMissing : *value;
}

// kDimensions is 0 for any number. A known one lets the compiler move a point at once.
template <class T, Size kDimensions>
void pack_points(StridedPoints from, StridedPoints scores, T least, float* out) {
  const Size dimensions = kDimensions ? kDimensions : from.dimensions;
  least = std::max(least, std::numeric_limits<T>::min());
  for (Size frame = 0; frame < from.frames; ++frame) {
    float* const first = out;
    for (Size point = 0; point < from.points; ++point, out += dimensions) {
      const bool lost = scores.at<T>(frame, point, 0) < least;
      for (Size axis = 0; axis < dimensions; ++axis)
        out[axis] = lost ? kMissing : static_cast<float>(from.at<T>(frame, point, axis));
    }
    blank_infinite(first, out);
  }
}

template <class T>
void pack(const StridedPoints& from, const StridedPoints* confidence, double least, float* out) {
  const T certain = std::numeric_limits<T>::infinity();
  StridedPoints everywhere{};
  everywhere.data = reinterpret_cast<const char*>(&certain);
  const Size dimensions = from.dimensions;
  const auto run = dimensions == 2   ? pack_points<T, 2>
                   : dimensions == 3 ? pack_points<T, 3>
                                     : pack_points<T, 0>;
  run(from, confidence ? *confidence : everywhere, static_cast<T>(least), out);
}

// A block of frames stays in the cache, whether the table is stored by rows or by columns.
constexpr Size kBlockFrames = 64;

// Sets each frame's factor to 1, or to NaN if its point is lost.
template <class T>
void weigh(StridedPoints scores, Size first, Size count, double least, float* factors,
           ConfidenceCounts& counts) {
  static constexpr float kFactors[] = {1, kMissing};
  const T limit = std::max(static_cast<T>(least), std::numeric_limits<T>::min());
  Size reported = 0, kept = 0;
  for (Size frame = 0; frame < count; ++frame) {
    const T score = scores.at<T>(first + frame, 0, 0);
    factors[frame] = kFactors[score < limit];
    reported += score > 0;
    kept += score >= limit;
  }
  counts.reported += reported;
  counts.kept += kept;
}

// Writes one column's values, each times its frame's factor.
template <class T>
void place(StridedPoints column, Size first, Size count, const float* factors, float* out,
           Size stride) {
  for (Size frame = 0; frame < count; ++frame)
    out[frame * stride] = static_cast<float>(column.at<T>(first + frame, 0, 0)) * factors[frame];
}

}  // namespace

ConfidenceCounts points_of_columns(std::span<const StridedPoints> coordinates,
                                   std::span<const StridedPoints> confidences, double least,
                                   float* out) {
  const Size width = std::ssize(coordinates), dimensions = width / std::ssize(confidences);
  const Size frames = coordinates[0].frames;
  ConfidenceCounts counts;
  float factors[kBlockFrames];
  for (Size first = 0; first < frames; first += kBlockFrames) {
    const Size count = std::min(kBlockFrames, frames - first);
    float* const block = out + first * width;
    for (Size at = 0; at < width; ++at) {
      if (at % dimensions == 0) {
        const StridedPoints& scores = confidences[at / dimensions];
        if (!scores.data)
          std::fill_n(factors, count, 1.0f);
        else
          (scores.is_double ? weigh<double> : weigh<float>)(scores, first, count, least, factors,
                                                            counts);
      }
      const StridedPoints& column = coordinates[at];
      (column.is_double ? place<double> : place<float>)(column, first, count, factors, block + at,
                                                        width);
    }
    blank_infinite(block, block + count * width);
  }
  return counts;
}

void confident_points(const StridedPoints& coordinates, const StridedPoints* confidence,
                      double least, float* out) {
  if (coordinates.is_double) return pack<double>(coordinates, confidence, least, out);
  pack<float>(coordinates, confidence, least, out);
}

}  // namespace poseseek
