#include "kernels/search/motion.hpp"

#include "kernels/search/blocks.hpp"

namespace poseseek {
namespace {

template <class T>
constexpr T kTiny = std::numeric_limits<T>::min();

template <class T>
struct Triple {
  Vec<T> right, up, depth;

  POSESEEK_INLINE Vec<T> dot(const Triple& other) const {
    return right * other.right + depth * other.depth + up * other.up;
  }
};

// Views of the scratch rows: those of all points, and those of one group.
template <class T>
struct Body {
  T *positions, *velocities, *size, *per_size, *heading_right, *heading_depth;
  Size stride;

  POSESEEK_INLINE Body(T* scratch, Size points, Size group, Size row)
      : positions(scratch),
        velocities(positions + 3 * points * row),
        size(velocities + (3 * points + 4 * group) * row),
        per_size(size + row),
        heading_right(per_size + row),
        heading_depth(heading_right + row),
        stride(row) {}

  POSESEEK_INLINE Triple<T> between(const T* rows, Size from, Size to, Size column) const {
    const auto axis = [&](Size at) {
      const Vec<T> end = load(rows + (3 * to + at) * stride + column);
      return from == kNoPoint ? end : end - load(rows + (3 * from + at) * stride + column);
    };
    return {axis(0), axis(1), axis(2)};
  }
};

template <class T>
POSESEEK_INLINE void trace_points(const MotionProgram& program, const T* joints, Size joint_stride,
                                  Size count, const Body<T>& body) {
  const Size first = -((program.context + kLanes<T> - 1) / kLanes<T> * kLanes<T>);
  const Size stop = (count + kLanes<T> - 1) / kLanes<T> * kLanes<T> + program.context;
  for (Size row = 0; row < 3 * program.point_count; ++row) {
    // The axis that 2D lacks stays zero.
    if (program.signs[row % 3] == 0 || program.point_uses[row / 3] == PointUse::none) continue;
    const Bone point = program.points[row / 3];
    const T* a = joints + (point.start * program.dimensions + program.axes[row % 3]) * joint_stride;
    const T* b = joints + (point.end * program.dimensions + program.axes[row % 3]) * joint_stride;
    const T half = T(0.5) * T(program.signs[row % 3]);
    T* const position = body.positions + row * body.stride;
    for (Size at = first; at < stop; at += kLanes<T>) {
      store(position + at, (load(a + at) + load(b + at)) * half);
    }
  }
  for (Size row = 0; row < 3 * program.point_count; ++row) {
    if (program.signs[row % 3] == 0 || program.point_uses[row / 3] != PointUse::velocity) continue;
    for_vectors<T, kRegisters / 4>(count, [&]<int width>(Size column) {
      const T* const position = body.positions + row * body.stride + column;
      Vec<T> sum[width], later[width], earlier[width];
      for (Vec<T>& each : sum) each = Vec<T>(0);
      for (const Tap* tap = program.taps; tap < program.taps + program.tap_count; ++tap) {
        load_run(position + tap->offset, later);
        load_run(position - tap->offset, earlier);
        for (int v = 0; v < width; ++v) sum[v] += (later[v] - earlier[v]) * T(tap->weight);
      }
      for (int v = 0; v < width; ++v) {
        store(body.velocities + row * body.stride + column + v * kLanes<T>, sum[v]);
      }
    });
  }
}

template <class T>
POSESEEK_INLINE void measure_group(const Group& group, Size column, const Body<T>& body) {
  const Vec<T> zero(0);
  Vec<T> total = zero, usual = zero;
  for (const SizeBone* size_bone = group.size_bones;
       size_bone < group.size_bones + group.size_bone_count; ++size_bone) {
    const Triple<T> bone = body.between(body.positions, size_bone->from, size_bone->to, column);
    const Vec<T> length = xsimd::sqrt(bone.dot(bone));
    total += xsimd::select(length > zero, length, zero);
    usual += xsimd::select(length > zero, Vec<T>(T(size_bone->usual)), zero);
  }
  const Vec<T> size = total / usual;  // NaN without a size bone
  store(body.size + column, size);
  store(body.per_size + column, usual / total);
  if (group.heading_from == kNoPoint) return;
  // An axis that is seen end-on fades out instead of jumping about.
  const Triple<T> axis = body.between(body.positions, group.heading_from, group.heading_to, column);
  const Vec<T> scale =
      T(1) / xsimd::sqrt(axis.right * axis.right + axis.depth * axis.depth + T(0.01) * size * size);
  store(body.heading_right + column, axis.right * scale);
  store(body.heading_depth + column, axis.depth * scale);
}

// Rates are divided by the square root of their size, so that slow movement still counts.
template <class T>
POSESEEK_INLINE Vec<T> compression(Vec<T> magnitude) {
  return T(1) / xsimd::sqrt(magnitude + T(0.1));
}

// No body's features reach the cap, which limits what a tracker's glitch can cost. NaN stays.
template <class T>
POSESEEK_INLINE Vec<T> capped(Vec<T> feature) {
  const Vec<T> cap(8);
  return xsimd::select(xsimd::abs(feature) > cap, xsimd::copysign(cap, feature), feature);
}

template <class T>
POSESEEK_INLINE Vec<T> component_of(const Triple<T>& vector, Component component,
                                    const Body<T>& body, Size column) {
  if (component == Component::right) return vector.right;
  if (component == Component::up) return vector.up;
  if (component == Component::depth) return vector.depth;
  if (component == Component::length || component == Component::nearness)
    return xsimd::sqrt(vector.dot(vector));
  if (component == Component::horizontal) {
    return xsimd::sqrt(vector.right * vector.right + vector.depth * vector.depth);
  }
  const Vec<T> right = load(body.heading_right + column), depth = load(body.heading_depth + column);
  if (component == Component::along) return vector.right * right + vector.depth * depth;
  const Vec<T> side = vector.right * depth - vector.depth * right;
  return component == Component::side ? side : xsimd::abs(side);
}

// What turns the measured vector into features.
template <class T, Quantity quantity>
POSESEEK_INLINE Vec<T> scale_of(Vec<T> square, const Body<T>& body, Size column) {
  if constexpr (quantity == Quantity::direction || quantity == Quantity::tilt) {
    return xsimd::select(square >= Vec<T>(kTiny<T>), T(1) / xsimd::sqrt(square), Vec<T>(kNan<T>));
  }
  const Vec<T> scale = load(body.per_size + column);
  if constexpr (quantity != Quantity::velocity) return scale;
  return scale * compression<T>(xsimd::sqrt(square) * scale);
}

// Stretch and tilt.
template <class T, Quantity quantity>
[[gnu::flatten]] void measure_rate(const Measurement& measurement, const Body<T>& shared,
                                   Size count, T* features, Size) {
  // Copies, which the stores cannot be suspected of changing.
  const Body<T> body = shared;
  const Size from = measurement.from, to = measurement.to;
  for (Size column = 0; column < count; column += kLanes<T>) {
    const Triple<T> vector = body.between(body.positions, from, to, column);
    const Triple<T> change = body.between(body.velocities, from, to, column);
    const Vec<T> square = vector.dot(vector), scale = scale_of<T, quantity>(square, body, column);
    Vec<T> rate;
    if constexpr (quantity == Quantity::stretch) {
      rate = vector.dot(change) * scale / xsimd::sqrt(square + Vec<T>(kTiny<T>));
    } else {
      // A very short bone would turn noise into a wild rate.
      const Vec<T> most = T(4) * load(body.per_size + column);
      rate = (change.up - (vector.up * scale) * (vector.dot(change) * scale)) *
             xsimd::select(most < scale, most, scale);
    }
    store(features + column, capped<T>(rate * compression<T>(xsimd::abs(rate))));
  }
}

// `count` is the number of components that are read, which lets the loop over them unroll.
template <class T, Quantity quantity, int count>
POSESEEK_INLINE void measure_components(const Measurement& measurement, const Body<T> body,
                                        Size frames, const Component* chosen, T* const* targets) {
  const T* const rows = quantity == Quantity::velocity ? body.velocities : body.positions;
  const Size from = measurement.from, to = measurement.to;
  Component components[count];
  T* features[count];
  for (int p = 0; p < count; ++p) components[p] = chosen[p], features[p] = targets[p];
  for (Size column = 0; column < frames; column += kLanes<T>) {
    const Triple<T> vector = body.between(rows, from, to, column);
    const Vec<T> scale = scale_of<T, quantity>(vector.dot(vector), body, column);
#pragma GCC unroll 3
    for (int p = 0; p < count; ++p) {
      const Vec<T> value = component_of(vector, components[p], body, column) * scale;
      if (quantity == Quantity::offset && components[p] == Component::nearness) {
        store(features[p] + column, T(1) / (T(1) + value));
      } else {
        store(features[p] + column, quantity == Quantity::direction ? value : capped<T>(value));
      }
    }
  }
}

template <class T, Quantity quantity>
[[gnu::flatten]] void measure(const Measurement& measurement, const Body<T>& body, Size frames,
                              T* features, Size stride) {
  Component chosen[kMostComponents];
  T* targets[kMostComponents];
  Size count = 0;
  for (Size p = 0; p < measurement.component_count; ++p) {
    if (measurement.skipped >> p & 1) continue;
    chosen[count] = measurement.components[p];
    targets[count++] = features + p * stride;
  }
  for_blocks<3>(count, [&]<int size>(Size first) {
    measure_components<T, quantity, size>(measurement, body, frames, chosen + first,
                                          targets + first);
  });
}

template <class T>
[[gnu::flatten]] void describe(const MotionProgram& program, const T* joints, Size joint_stride,
                               Size count, T* scratch, Size scratch_stride, T* features,
                               Size stride) {
  const auto body = [&](Size group) {
    return Body<T>(scratch, program.point_count, group, scratch_stride);
  };
  trace_points(program, joints, joint_stride, count, body(0));
  for (Size group = 0; group < program.group_count; ++group) {
    for (Size column = 0; column < count; column += kLanes<T>) {
      measure_group(program.groups[group], column, body(group));
    }
  }
  static constexpr decltype(&measure<T, Quantity::offset>) kMeasure[] = {
      measure<T, Quantity::direction>, measure<T, Quantity::offset>, measure<T, Quantity::velocity>,
      measure_rate<T, Quantity::stretch>, measure_rate<T, Quantity::tilt>};
  for (const Measurement* measurement = program.measurements;
       measurement < program.measurements + program.measurement_count; ++measurement) {
    if (measurement->skipped + 1 != 1u << measurement->component_count) {
      kMeasure[static_cast<int>(measurement->quantity)](*measurement, body(measurement->group),
                                                        count, features, stride);
    }
    features += measurement->component_count * stride;
  }
}

template <class T>
constexpr MotionKernels<T> kTable{describe<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(MotionKernels, kTable)

}  // namespace poseseek
