#include "kernels/detect/tables.hpp"
#include "kernels/search/blocks.hpp"

namespace poseseek::detect {
namespace {

using V = Vec<float>;
constexpr Size kWidth = kLanes<float>;

void add_rows(const float* rows, Size width, Size count, float* sums, float* seen) {
  for (Size at = 0; at < width; at += kWidth) {
    V sum = load(sums + at), counted = load(seen + at);
    for (Size row = 0; row < count; ++row) {
      const V value = load(rows + row * width + at);
      sum += xsimd::select(value == value, value, V(0));
      counted += xsimd::select(value == value, V(1), V(0));
    }
    store(sums + at, sum);
    store(seen + at, counted);
  }
}

void take_means(float* sums, float* seen, Size width, float* means, float* magnitudes,
                float* present) {
  for (Size at = 0; at < width; at += kWidth) {
    const V count = load(seen + at), mean = load(sums + at) / count;
    store(means + at, mean);
    store(magnitudes + at, xsimd::select(count > V(0), xsimd::abs(mean), V(0)));
    store(present + at, xsimd::min(count, V(1)));
    store(sums + at, V(0));
    store(seen + at, V(0));
  }
}

void summarise(const float* present, const float* magnitudes, Size sets, Size moving,
               float* summaries) {
  for (Size at = 0; at < sets; at += kWidth) {
    const V missing = V(1) - load(present + at);
    // Shares that add up to 1 may miss it by a rounding.
    store(summaries + at, xsimd::select(missing > V(1e-4f), missing, V(0)));
  }
  for (Size at = 0; at < moving; at += kWidth) {
    const V share = load(present + at);
    const V mean = load(magnitudes + at) / xsimd::max(share, V(1e-6f));
    store(summaries + sets + at,
          xsimd::select(share > V(0), xsimd::log(mean + V(kLeastActivity)), V(kNan<float>)));
  }
}

void standardise(float* row, const float* centres, const float* scales, Size width) {
  for (Size at = 0; at < width; at += kWidth) {
    const V value = (load(row + at) - load(centres + at)) * load(scales + at);
    const V limited = xsimd::clip(value, V(-kLargestInput), V(kLargestInput));
    store(row + at, xsimd::select(value == value, limited, V(0)));
  }
}

template <int height, int vectors>
POSESEEK_INLINE void apply_block(const Layer& layer, Size column, const float* rows, Size stride,
                                 float* target, Size target_stride) {
  V sums[height][vectors];
#pragma GCC unroll 8
  for (int r = 0; r < height; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) sums[r][v] = load(layer.biases + column + v * kWidth);
  }
  const float* weights = layer.weights + column;
  for (Size tap = 0; tap < layer.taps; ++tap) {
    const float* const earlier = rows - tap * layer.dilation * stride;
    for (Size input = 0; input < layer.inputs; ++input, weights += layer.outputs) {
      V factors[vectors];
#pragma GCC unroll 4
      for (int v = 0; v < vectors; ++v) factors[v] = load(weights + v * kWidth);
#pragma GCC unroll 8
      for (int r = 0; r < height; ++r) {
        const V value(earlier[r * stride + input]);
#pragma GCC unroll 4
        for (int v = 0; v < vectors; ++v) sums[r][v] = xsimd::fma(value, factors[v], sums[r][v]);
      }
    }
  }
  const Output output = layer.output;
#pragma GCC unroll 8
  for (int r = 0; r < height; ++r) {
#pragma GCC unroll 4
    for (int v = 0; v < vectors; ++v) {
      const Size at = column + v * kWidth;
      V sum = sums[r][v];
      if (output == Output::rectified || output == Output::residual) sum = xsimd::max(sum, V(0));
      if (output == Output::residual) sum += load(rows + r * stride + at);
      if (output == Output::added) sum += load(target + r * target_stride + at);
      store(target + r * target_stride + at, sum);
    }
  }
}

[[gnu::flatten]] void apply(const Layer& layer, const float* rows, Size stride, Size count,
                            float* target, Size target_stride) {
  // The sums of a block, its factors and one value fill the registers.
  for_vectors<float, 3>(layer.outputs, [&]<int vectors>(Size column) {
    for_blocks<kRegisters / 4>(count, [&]<int height>(Size row) {
      apply_block<height, vectors>(layer, column, rows + row * stride, stride,
                                   target + row * target_stride, target_stride);
    });
  });
}

void logistic(float* values, Size count) {
  for (Size at = 0; at < count; at += kWidth) {
    // The limit keeps results clear of the slow subnormal numbers.
    const V power = xsimd::min(-load(values + at), V(60));
    store(values + at, V(1) / (V(1) + xsimd::exp(power)));
  }
}

float difference(const float* a, const float* b, const float* weights, Size width) {
  V total(0), counted(0);
  for (Size at = 0; at < width; at += kWidth) {
    const V one = load(a + at), other = load(b + at), weight = load(weights + at);
    const auto both = one != V(0) && other != V(0) && weight > V(0);
    total += xsimd::select(both, weight * (one - other) * (one - other), V(0));
    counted += xsimd::select(both, V(1), V(0));
  }
  return xsimd::reduce_add(total) / larger(xsimd::reduce_add(counted), 1.0f);
}

constexpr Kernels kTable{add_rows, take_means, summarise, standardise, apply, logistic, difference};

}  // namespace
}  // namespace poseseek::detect

namespace poseseek {
POSESEEK_EXPORT_TABLE(detect::Kernels, detect::kTable)
}
