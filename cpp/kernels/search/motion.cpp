#include "kernels/search/motion.hpp"

#include "kernels/search/blocks.hpp"

namespace poseseek {
namespace {

template <class T>
struct Triple {
  Vec<T> right, up, depth;

  POSESEEK_INLINE Vec<T> dot(const Triple& other) const {
    return right * other.right + depth * other.depth + up * other.up;
  }
};

// Views of the scratch rows.
template <class T>
struct Body {
  T *positions, *velocities, *size, *per_size, *heading_right, *heading_depth;
  Size stride;

  POSESEEK_INLINE Body(T* scratch, Size points, Size row)
      : positions(scratch),
        velocities(positions + 3 * points * row),
        size(velocities + 3 * points * row),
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
    if (program.signs[row % 3] == 0) continue;  // stays zero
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
    if (program.signs[row % 3] == 0) continue;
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
POSESEEK_INLINE void measure_body(const MotionProgram& program, Size column, const Body<T>& body) {
  const Vec<T> zero(0);
  Vec<T> total = zero, usual = zero;
  for (const Ruler* ruler = program.rulers; ruler < program.rulers + program.ruler_count; ++ruler) {
    const Triple<T> bone = body.between(body.positions, ruler->from, ruler->to, column);
    const Vec<T> length = xsimd::sqrt(bone.dot(bone));
    total += xsimd::select(length > zero, length, zero);
    usual += xsimd::select(length > zero, Vec<T>(T(ruler->usual)), zero);
  }
  const Vec<T> size = total / usual;  // NaN without a ruler
  store(body.size + column, size);
  store(body.per_size + column, usual / total);
  if (program.heading_from == kNoPoint) return;
  // An axis that is seen end-on fades out instead of jumping about.
  const Triple<T> axis =
      body.between(body.positions, program.heading_from, program.heading_to, column);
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
POSESEEK_INLINE Vec<T> part_of(const Triple<T>& vector, Part part, const Body<T>& body,
                               Size column) {
  if (part == Part::right) return vector.right;
  if (part == Part::up) return vector.up;
  if (part == Part::depth) return vector.depth;
  if (part == Part::length) return xsimd::sqrt(vector.dot(vector));
  if (part == Part::level) {
    return xsimd::sqrt(vector.right * vector.right + vector.depth * vector.depth);
  }
  const Vec<T> right = load(body.heading_right + column), depth = load(body.heading_depth + column);
  if (part == Part::along) return vector.right * right + vector.depth * depth;
  const Vec<T> side = vector.right * depth - vector.depth * right;
  return part == Part::side ? side : xsimd::abs(side);
}

template <class T, Quantity quantity>
void read_probe(const Probe probe, const Body<T> body, Size count, T* features, Size stride) {
  const Vec<T> tiny(std::numeric_limits<T>::min());
  for (Size column = 0; column < count; column += kLanes<T>) {
    const T* rows = quantity == Quantity::velocity ? body.velocities : body.positions;
    const Triple<T> vector = body.between(rows, probe.from, probe.to, column);
    const Vec<T> square = vector.dot(vector);
    Vec<T> scale = load(body.per_size + column);
    if constexpr (quantity == Quantity::direction || quantity == Quantity::tilt) {
      scale = xsimd::select(square >= tiny, T(1) / xsimd::sqrt(square), Vec<T>(kNan<T>));
    } else if constexpr (quantity == Quantity::velocity) {
      scale *= compression<T>(xsimd::sqrt(square) * scale);
    }
    if constexpr (quantity == Quantity::stretch || quantity == Quantity::tilt) {
      const Triple<T> change = body.between(body.velocities, probe.from, probe.to, column);
      Vec<T> rate;
      if constexpr (quantity == Quantity::stretch) {
        rate = vector.dot(change) * scale / xsimd::sqrt(square + tiny);
      } else {
        // A very short bone would turn noise into a wild rate.
        const Vec<T> most = T(4) * load(body.per_size + column);
        rate = (change.up - (vector.up * scale) * (vector.dot(change) * scale)) *
               xsimd::select(most < scale, most, scale);
      }
      store(features + column, capped<T>(rate * compression<T>(xsimd::abs(rate))));
    } else {
      for (Size p = 0; p < probe.part_count; ++p) {
        const Vec<T> part = part_of(vector, probe.parts[p], body, column) * scale;
        store(features + p * stride + column,
              quantity == Quantity::direction ? part : capped<T>(part));
      }
    }
  }
}

template <class T>
[[gnu::flatten]] void describe(const MotionProgram& program, const T* joints, Size joint_stride,
                               Size count, T* scratch, Size scratch_stride, T* features,
                               Size stride) {
  const Body<T> body(scratch, program.point_count, scratch_stride);
  trace_points(program, joints, joint_stride, count, body);
  for (Size column = 0; column < count; column += kLanes<T>) measure_body(program, column, body);
  static constexpr decltype(&read_probe<T, Quantity::offset>) kReaders[] = {
      read_probe<T, Quantity::direction>, read_probe<T, Quantity::offset>,
      read_probe<T, Quantity::velocity>, read_probe<T, Quantity::stretch>,
      read_probe<T, Quantity::tilt>};
  for (const Probe* probe = program.probes; probe < program.probes + program.probe_count; ++probe) {
    kReaders[static_cast<int>(probe->quantity)](*probe, body, count, features, stride);
    features += probe->part_count * stride;
  }
}

template <class T>
constexpr MotionKernels<T> kTable{describe<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(MotionKernels, kTable)

}  // namespace poseseek
