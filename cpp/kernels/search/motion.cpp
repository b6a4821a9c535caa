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

template <class T>
POSESEEK_INLINE Triple<T> vector_at(const Ends<T>& ends, Size column) {
  const auto axis = [&](int at) {
    return load(ends.to[at] + column) - load(ends.from[at] + column);
  };
  return {axis(0), axis(1), axis(2)};
}

template <class T>
[[gnu::noinline]] void find_middle(const Trace<T> trace, Size context, Size count) {
  const Size first = -((context + kLanes<T> - 1) / kLanes<T> * kLanes<T>);
  const Size stop = (count + kLanes<T> - 1) / kLanes<T> * kLanes<T> + context;
  for (Size at = first; at < stop; at += kLanes<T>) {
    store(trace.middle + at, (load(trace.start + at) + load(trace.end + at)) * T(0.5));
  }
}

template <class T>
[[gnu::noinline, gnu::flatten]] void find_velocities(const MotionProgram<T>& program, Size count) {
  const Tap *const taps = program.taps, *const last_tap = taps + program.tap_count - 1;
  const Trace<T>*const traces = program.traces, *const end = traces + program.trace_count;
  for_vectors<T, kRegisters / 4>(count, [&]<int width>(Size column) {
    for (const Trace<T>* trace = traces; trace < end; ++trace) {
      if (!trace->velocity) continue;
      const T* const position = (trace->middle ? trace->middle : trace->start) + column;
      T* const velocity = trace->velocity + column;
      Vec<T> sum[width];
      const auto add = [&]<bool first>(const Tap* tap) {
        Vec<T> later[width], earlier[width];
        load_run(position + tap->offset, later);
        load_run(position - tap->offset, earlier);
        for (int v = 0; v < width; ++v) {
          const Vec<T> term = (later[v] - earlier[v]) * T(tap->weight);
          sum[v] = first ? term : sum[v] + term;
        }
      };
      add.template operator()<true>(taps);
      for (const Tap* tap = taps; tap < last_tap;) add.template operator()<false>(++tap);
      for (int v = 0; v < width; ++v) store(velocity + v * kLanes<T>, sum[v]);
    }
  });
}

template <class T>
[[gnu::noinline, gnu::flatten]] void measure_group(const GroupRows<T> group, Size count) {
  for_vectors<T, kRegisters / 4>(count, [&]<int width>(Size column) {
    const Vec<T> zero(0);
    Vec<T> total[width], usual[width];
    for (int v = 0; v < width; ++v) total[v] = usual[v] = zero;
    for (const SizeRows<T>* size_bone = group.size_bones;
         size_bone < group.size_bones + group.size_bone_count; ++size_bone) {
#pragma GCC unroll 8
      for (int v = 0; v < width; ++v) {
        const Triple<T> bone = vector_at(size_bone->ends, column + v * kLanes<T>);
        const Vec<T> length = xsimd::sqrt(bone.dot(bone));
        total[v] += xsimd::select(length > zero, length, zero);
        usual[v] += xsimd::select(length > zero, Vec<T>(size_bone->usual), zero);
      }
    }
#pragma GCC unroll 8
    for (int v = 0; v < width; ++v) {
      store(group.size + column + v * kLanes<T>, total[v] / usual[v]);  // NaN without a size bone
      store(group.per_size + column + v * kLanes<T>, usual[v] / total[v]);
    }
  });
  for (Size column = 0; group.has_heading && column < count; column += kLanes<T>) {
    // An axis that is seen end-on fades out instead of jumping about.
    const Triple<T> axis = vector_at(group.heading, column);
    const Vec<T> size = load(group.size + column);
    const Vec<T> scale = T(1) / xsimd::sqrt(axis.right * axis.right + axis.depth * axis.depth +
                                            T(0.01) * size * size);
    store(group.heading_right + column, axis.right * scale);
    store(group.heading_depth + column, axis.depth * scale);
  }
}

// No body's features reach the cap, which limits what a tracker's glitch can cost. NaN stays.
template <class T>
POSESEEK_INLINE Vec<T> capped(Vec<T> feature) {
  const Vec<T> cap(8);
  return xsimd::select(xsimd::abs(feature) > cap, xsimd::copysign(cap, feature), feature);
}

// Rates are divided by the square root of their size plus this, so that slow movement still counts.
template <class T>
constexpr T kSlowRate = T(0.1);

// Makes a link's features in `width` vectors of frames. Square roots and divisions are issued in
// runs of their own, which keeps the divider far busier than a chain of them for each vector.
template <class T, int width>
struct LinkBlock {
  using Run = Vec<T>[width];

  const Link<T>& link;
  T* length;
  // For a velocity, what turns it into features. Otherwise 1 / length, or NaN without a length.
  T* scale;
  Size column;

  // Calls body(vector, its column).
  POSESEEK_INLINE void each(auto body) const {
#pragma GCC unroll 8
    for (int v = 0; v < width; ++v) body(v, column + v * kLanes<T>);
  }
  POSESEEK_INLINE void take_roots(Run& run) const {
    each([&](int v, Size) { run[v] = xsimd::sqrt(run[v]); });
  }
  POSESEEK_INLINE void invert(Run& run) const {
    each([&](int v, Size) { run[v] = T(1) / run[v]; });
  }

  POSESEEK_INLINE void prepare(Fetcher& fetcher) const {
    const Ends<T> ends = link.ends;
    const T* const per_size = link.group->per_size;
    Run square, run;
    each([&](int v, Size at) {
      if (v % 2 == 0) fetcher.turn();
      const Triple<T> vector = vector_at(ends, at);
      run[v] = square[v] = vector.dot(vector);
    });
    take_roots(run);
    each([&](int v, Size at) { store(length + at, run[v]); });
    if (link.of_velocity) {
      each([&](int v, Size at) { run[v] = run[v] * load(per_size + at) + kSlowRate<T>; });
      take_roots(run);
      invert(run);
      each([&](int v, Size at) { store(scale + at, load(per_size + at) * run[v]); });
    } else if (link.needs_inverse) {
      invert(run);
      each([&](int v, Size at) {
        store(scale + at, xsimd::select(square[v] >= Vec<T>(kTiny<T>), run[v], Vec<T>(kNan<T>)));
      });
    }
  }

  POSESEEK_INLINE void read_component(Component component, Run& run) const {
    const Ends<T>& ends = link.ends;
    const T *const right = link.group->heading_right, *const depth = link.group->heading_depth;
    const auto read = [&](auto of) {
      each([&](int v, Size at) { run[v] = of(vector_at(ends, at), at); });
    };
    switch (component) {
      case Component::right:
      case Component::up:
      case Component::depth: {
        const auto axis = static_cast<int>(component);
        return each([&](int v, Size at) {
          run[v] = load(ends.to[axis] + at) - load(ends.from[axis] + at);
        });
      }
      case Component::horizontal:
        read([](const Triple<T>& own, Size) {
          return own.right * own.right + own.depth * own.depth;
        });
        return take_roots(run);
      case Component::along:
        return read([&](const Triple<T>& own, Size at) {
          return own.right * load(right + at) + own.depth * load(depth + at);
        });
      case Component::side:
      case Component::across:
        read([&](const Triple<T>& own, Size at) {
          return own.right * load(depth + at) - own.depth * load(right + at);
        });
        if (component == Component::across) each([&](int v, Size) { run[v] = xsimd::abs(run[v]); });
        return;
      default:  // length and nearness
        return each([&](int v, Size at) { run[v] = load(length + at); });
    }
  }

  POSESEEK_INLINE void read_stretch(Run& rate) const {
    // The least addition keeps a vector without length from giving NaN. It changes no length above
    // kShort.
    constexpr T kShort = sizeof(T) == 4 ? T(1e-14) : T(1e-144);
    Run divisor;
    typename Vec<T>::batch_bool_type any_short(false);
    each([&](int v, Size at) {
      rate[v] = vector_at(link.ends, at).dot(vector_at(link.velocities, at)) *
                load(link.group->per_size + at);
      divisor[v] = load(length + at);
      any_short = any_short | (divisor[v] < Vec<T>(kShort));
    });
    if (xsimd::any(any_short)) {
      each([&](int v, Size at) {
        const Triple<T> vector = vector_at(link.ends, at);
        divisor[v] = xsimd::sqrt(vector.dot(vector) + kTiny<T>);
      });
    }
    each([&](int v, Size) { rate[v] /= divisor[v]; });
  }

  POSESEEK_INLINE void read_tilt(Run& rate) const {
    each([&](int v, Size at) {
      const Triple<T> vector = vector_at(link.ends, at), change = vector_at(link.velocities, at);
      // A very short bone would turn noise into a wild rate.
      const Vec<T> most = T(4) * load(link.group->per_size + at), inverse = load(scale + at);
      rate[v] = (change.up - (vector.up * inverse) * (vector.dot(change) * inverse)) *
                xsimd::select(most < inverse, most, inverse);
    });
  }

  POSESEEK_INLINE void read(const Reading reading, T* row) const {
    Run value, factor;
    if (reading.quantity >= Quantity::stretch) {
      reading.quantity == Quantity::stretch ? read_stretch(value) : read_tilt(value);
      each([&](int v, Size) { factor[v] = xsimd::abs(value[v]) + kSlowRate<T>; });
      take_roots(factor);
      invert(factor);
      return each([&](int v, Size at) { store(row + at, capped<T>(value[v] * factor[v])); });
    }
    read_component(reading.component, value);
    const T* const factors = reading.quantity == Quantity::offset ? link.group->per_size : scale;
    each([&](int v, Size at) { value[v] *= load(factors + at); });
    if (reading.quantity == Quantity::offset && reading.component == Component::nearness) {
      each([&](int v, Size) { value[v] = T(1) / (T(1) + value[v]); });
    } else if (reading.quantity != Quantity::direction) {
      each([&](int v, Size) { value[v] = capped<T>(value[v]); });
    }
    each([&](int v, Size at) { store(row + at, value[v]); });
  }
};

template <class T, int width>
[[gnu::noinline, gnu::flatten]] void measure_links(const MotionProgram<T>& program, Size column,
                                                   T* features, Size stride, Lookahead& lookahead) {
  Fetcher fetcher(lookahead, 2 * sizeof(Vec<T>));
  for (const Link<T>* link = program.links; link < program.links + program.link_count; ++link) {
    const LinkBlock<T, width> block{*link, program.length, program.scale, column};
    block.prepare(fetcher);
    for (const Reading* reading = link->readings; reading < link->readings + link->reading_count;
         ++reading) {
      block.read(*reading, features + reading->feature * stride);
    }
  }
}

template <class T>
void describe(const MotionProgram<T>& program, Size count, T* features, Size stride,
              Lookahead& lookahead) {
  for (const Trace<T>* trace = program.traces; trace < program.traces + program.trace_count;
       ++trace) {
    if (trace->middle) find_middle(*trace, program.context, count);
  }
  find_velocities(program, count);
  for (Size group = 0; group < program.group_count; ++group)
    measure_group(program.groups[group], count);
  for_vectors<T, 8>(count, [&]<int width>(Size column) {
    measure_links<T, width>(program, column, features, stride, lookahead);
  });
}

template <class T>
constexpr MotionKernels<T> kTable{describe<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(MotionKernels, kTable)

}  // namespace poseseek
