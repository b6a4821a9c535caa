// Filters over the channels, with lanes along the filters, so that pooling never crosses lanes.
#include "kernels/classify/channels.hpp"

namespace poseseek::classify {
namespace {

void respond(const Block& block, const float* channels, float* responses) {
  constexpr Size times = kRegisters / 4;
  for (Size left = 0; left < kFilters; left += 2 * kStep) {
    const V floors[2] = {load(block.floors + left), load(block.floors + left + kStep)};
    for (Size first = 0; first < kSamples; first += times) {
      V sums[times][2];
      for (auto& sum : sums) sum[0] = sum[1] = V(0);
      const float* weights = block.weights + left;
      for (Size term = 0; term < block.terms; ++term, weights += kFilters) {
        const float* values = channels + block.offsets[term] + first;
        const V low = load(weights), high = load(weights + kStep);
#pragma GCC unroll 8
        for (Size t = 0; t < times; ++t) {
          const V value(values[t]);
          sums[t][0] = fma(value, low, sums[t][0]);
          sums[t][1] = fma(value, high, sums[t][1]);
        }
      }
#pragma GCC unroll 8
      for (Size t = 0; t < times; ++t) {
        float* out = responses + (first + t) * kFilters + left;
        store(out, max(sums[t][0], floors[0]));
        store(out + kStep, max(sums[t][1], floors[1]));
      }
    }
  }
}

void pool(const float* responses, float* features) {
  for (Size left = 0; left < kFilters; left += kStep) {
    V positive(0), greatest = load(responses + left);
    for (Size t = 0; t < kSamples; ++t) {
      // A steep ramp in place of a step, so that rounding cannot change a feature abruptly.
      const V value = load(responses + t * kFilters + left);
      positive += min(value, V(0.125f));
      greatest = max(greatest, value);
    }
    store(features + left, positive * V(8.f / kSamples));
    store(features + kFilters + left, greatest);
  }
}

void multiply(const float* matrix, Size rows, Size columns, const float* vector, float* result) {
  constexpr Size together = 4;
  const Size whole = columns / kStep * kStep;
  for (Size top = 0; top < rows; top += together) {
    const float* row[together];
    V sums[together];
    for (Size r = 0; r < together; ++r) {
      row[r] = matrix + smaller(top + r, rows - 1) * columns;
      sums[r] = V(0);
    }
    for (Size column = 0; column < whole; column += kStep) {
      const V value = load(vector + column);
      for (Size r = 0; r < together; ++r) sums[r] = fma(load(row[r] + column), value, sums[r]);
    }
    for (Size r = 0; r < together && top + r < rows; ++r) {
      float sum = reduce_add(sums[r]);
      for (Size column = whole; column < columns; ++column) sum += row[r][column] * vector[column];
      result[top + r] = sum;
    }
  }
}

constexpr FeatureKernels kTable{measure, standardise, respond, pool, multiply};

}  // namespace
}  // namespace poseseek::classify

namespace poseseek {
POSESEEK_EXPORT_TABLE(classify::FeatureKernels, classify::kTable)
}
