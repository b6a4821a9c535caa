#include "kernels/pairs/sketch.hpp"

#include "kernels/search/bytes.hpp"

namespace poseseek {
namespace {

using Byte = std::uint8_t;
using Floats = Vec<float>;

// A 32-bit lane holds four features of one sketch, so a vector serves this many sketches.
constexpr Size kClips = kLanes<float>;

// One sketch against one in each lane. Columns are visited four at a time.
struct Pairs {
  const Byte* one;
  const Byte* many;  // (kSketchRows, width / 4) vectors
  Byte* weights;     // (width / 4) vectors: those of each pair
  Size width;

  POSESEEK_INLINE Bytes of_one(int row, Size column) const {
    return repeated(one + row * width + column);
  }
  POSESEEK_INLINE Bytes of_many(int row, Size column) const {
    return load(many + (row * width + column) * kClips);
  }
  POSESEEK_INLINE Bytes weight(Size column) const { return load(weights + column * kClips); }
};

// The weighted sums over one side of the pairs.
struct Side {
  Sums weight{0}, variation{0}, unshared_weight{0}, unshared_cost{0};

  POSESEEK_INLINE void add(Bytes weights, Bytes variations, Bytes hidden, Bytes other_sees) {
    const Bytes unshared = weights & ~other_sees;
    weight = add_products(weight, Bytes(1), weights);
    variation = add_products(variation, variations, weights);
    unshared_weight = add_products(unshared_weight, Bytes(1), unshared);
    unshared_cost = add_products(unshared_cost, hidden, unshared);
  }
  POSESEEK_INLINE Floats mean_variation() const {
    return xsimd::to_float(variation) / xsimd::max(xsimd::to_float(weight), Floats(1));
  }
};

// The costs of one step of the single sketch against `count` steps of the others, from `first`.
template <int count>
POSESEEK_INLINE void step_costs(const Pairs& pairs, int step, int first, const Sums* sums_of_many,
                                Floats* costs) {
  Sums own(0), minima[count];
#pragma GCC unroll 16
  for (Sums& sum : minima) sum = Sums(0);
  for (Size column = 0; column < pairs.width; column += 4) {
    const Bytes values = pairs.of_one(step, column), weights = pinned(pairs.weight(column));
    own = add_products(own, values, weights);
#pragma GCC unroll 16
    for (int at = 0; at < count; ++at) {
      const Bytes lesser = least(values, pairs.of_many(first + at, column));
      minima[at] = add_products(minima[at], lesser, weights);
    }
  }
#pragma GCC unroll 16
  for (int at = 0; at < count; ++at) {
    costs[at] = xsimd::to_float(own + sums_of_many[first + at] - minima[at] - minima[at]);
  }
}

// The mean cost along the best path. A diagonal move counts twice, so all paths weigh the same.
POSESEEK_INLINE Floats warped_cost(const Pairs& pairs, Floats penalty) {
  Sums sums_of_many[kSteps];
  for_blocks<8>(kSteps, [&]<int count>(Size first) {
    Sums sums[count];
#pragma GCC unroll 8
    for (Sums& sum : sums) sum = Sums(0);
    for (Size column = 0; column < pairs.width; column += 4) {
      const Bytes weights = pinned(pairs.weight(column));
#pragma GCC unroll 8
      for (int at = 0; at < count; ++at) {
        const Bytes values = pairs.of_many(static_cast<int>(first) + at, column);
        sums[at] = add_products(sums[at], values, weights);
      }
    }
#pragma GCC unroll 8
    for (int at = 0; at < count; ++at) sums_of_many[first + at] = sums[at];
  });

  // best[j + 1] is the cost of the best path that ends at their step j.
  const Floats never(kInfinity<float>);
  Floats best[kSteps + 1];
  for (Floats& cost : best) cost = never;
  best[0] = Floats(0);
  const auto advance = [&]<int count>(int step, int first) {
    Floats costs[count], diagonal = best[first], left = best[first] = never;
    step_costs<count>(pairs, step, first, sums_of_many, costs);
#pragma GCC unroll 16
    for (int at = 0; at < count; ++at) {
      const Floats above = best[first + at + 1], cost = costs[at];
      left = xsimd::min(diagonal + (cost + cost), xsimd::min(above, left) + (cost + penalty));
      best[first + at + 1] = left;
      diagonal = above;
    }
  };
  // The band is narrower at both ends.
  [&]<int... step>(std::integer_sequence<int, step...>) {
    (advance.template operator()<kBand + 1 + step>(step, 0), ...);
    for (int middle = kBand; middle < kSteps - kBand; ++middle) {
      advance.template operator()<2 * kBand + 1>(middle, middle - kBand);
    }
    (advance.template operator()<2 * kBand - step>(kSteps - kBand + step,
                                                   kSteps - 2 * kBand + step),
     ...);
  }(std::make_integer_sequence<int, kBand>());
  return best[kSteps] * (0.5f / kSteps);
}

POSESEEK_INLINE Floats distance(const Pairs& pairs) {
  Side one, many;
  Sums shared(0);
  for (Size column = 0; column < pairs.width; column += 4) {
    const auto ours = [&](int row) { return pairs.of_one(row, column); };
    const auto theirs = [&](int row) { return pairs.of_many(row, column); };
    one.add(ours(kWeightRow), ours(kVariationRow), ours(kHiddenRow), theirs(kSeenRow));
    many.add(theirs(kWeightRow), theirs(kVariationRow), theirs(kHiddenRow), ours(kSeenRow));
    const Bytes weights =
        xsimd::avgr(ours(kWeightRow), theirs(kWeightRow)) & ours(kSeenRow) & theirs(kSeenRow);
    store(pairs.weights + column * kClips, weights);
    shared = add_products(shared, Bytes(1), weights);
  }
  const Floats unshared = xsimd::to_float(one.unshared_weight + many.unshared_weight);
  const Floats total = xsimd::max(xsimd::to_float(shared) + unshared, Floats(1));
  const Floats cost = warped_cost(pairs, xsimd::to_float(shared) * (kWarpPenalty * kSketchLevels)) +
                      xsimd::to_float(one.unshared_cost + many.unshared_cost);
  const Floats variation = (one.mean_variation() + many.mean_variation()) / kSketchLevels;
  const Floats absence = xsimd::max((unshared + unshared) / total - 1, Floats(0));
  return cost / (total * kSketchLevels * xsimd::sqrt(variation + kLeastVariation)) +
         absence * kAbsenceCost;
}

[[gnu::flatten]] void distances(const Byte* rows, Size row_count, const Byte* const* block,
                                Size width, Byte* scratch, float* target) {
  const Size bytes = kSketchRows * width;
  for (Size first = 0; first < kSketchBlock; first += kClips) {
    for (Size at = 0; at < bytes; at += 4) {
      for (Size lane = 0; lane < kClips; ++lane) {
        __builtin_memcpy(scratch + at * kClips + 4 * lane, block[first + lane] + at, 4);
      }
    }
    for (Size row = 0; row < row_count; ++row) {
      const Pairs pairs{rows + row * bytes, scratch, scratch + bytes * kClips, width};
      store(target + row * kSketchBlock + first, distance(pairs));
    }
  }
}

constexpr SketchKernels kTable{distances};

}  // namespace

POSESEEK_EXPORT_TABLE(SketchKernels, kTable)

}  // namespace poseseek
