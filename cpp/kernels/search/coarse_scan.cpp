// Scans the coarse level (coarse.hpp). Every instruction set gives the same totals.
#include "kernels/search/bytes.hpp"
#include "kernels/search/coarse.hpp"

namespace poseseek {
namespace {

using Floats = Vec<float>;
using Levels = Vec<Level>;
constexpr Size kWide = kLanes<Level>;
constexpr int kTableVectors = kCentroids / kLanes<float>;

// Calls visit(i) for each i below `count`, unrolled so that arrays stay in registers.
template <int count>
POSESEEK_INLINE void each(auto visit) {
#pragma GCC unroll 16
  for (int at = 0; at < count; ++at) visit(at);
}

POSESEEK_INLINE void store_table(std::uint8_t* table, auto costs_of) {
  Sums whole[kTableVectors];
  each<kTableVectors>([&](int v) {
    whole[v] = xsimd::to_int(xsimd::clip(costs_of(v), Floats(0), Floats(kTopEntry)));
  });
  store_sixteen_bytes(whole, table);
}

[[gnu::flatten]] bool fill_tables(const CoarseRows& given, const Code* __restrict codes,
                                  float* __restrict centroids, std::uint8_t* tables) {
  constexpr int kFeatures = kMostSubspacePlanes;
  const CoarseRows query = given;
  const Size row_bytes = query.subspace_count * kCentroids;
  for (Size at = 0; at < query.planes * kCentroids; ++at) centroids[at] = codes[at];
  const Floats zero(0);
  Floats gaps = zero;
  for (Size subspace = 0; subspace < query.subspace_count; ++subspace, tables += kCentroids) {
    // At each centroid: the features' values, and the costs that do not depend on the row.
    Floats values[kTableVectors][kFeatures], own[kTableVectors][kFeatures], missing[kTableVectors];
    each<kTableVectors>([&](int v) {
      missing[v] = zero;
      each<kFeatures>([&](int f) {
        const CoarseFeature& feature = query.subspaces[subspace].features[f];
        const Floats first = load(centroids + feature.planes[0] * kCentroids + v * kLanes<float>);
        const Floats second = load(centroids + feature.planes[1] * kCentroids + v * kLanes<float>);
        const auto lacks = xsimd::max(first, second) == Floats(kMissingCode);
        const Floats cost = xsimd::select(lacks, Floats(feature.missing_cost), zero);
        values[v][f] = xsimd::select(
            lacks, zero, first * feature.factors[0] + second * feature.factors[1] + feature.offset);
        own[v][f] = cost - xsimd::abs(values[v][f]) * feature.stillness;
        missing[v] += cost;
      });
      gaps += missing[v];
    });
    const auto cost_of = [&](Size row, int v) {
      const CoarseTerm& term = query.terms[subspace * query.rows + row];
      Floats cost(term.constant);
      each<kFeatures>([&](int f) {
        cost += (xsimd::abs(values[v][f] - term.values[f]) + own[v][f]) * term.factors[f];
      });
      return cost;
    };
    if (subspace < query.first_steady) {
      for (Size row = 0; row < query.rows; ++row)
        store_table(tables + row * row_bytes, [&](int v) { return cost_of(row, v); });
    } else {
      store_table(tables, [&](int v) {
        Floats sum = zero;
        for (Size row = 0; row < query.rows; ++row) sum += cost_of(row, v);
        return sum * (1 / static_cast<float>(query.rows));
      });
    }
    store_table(tables + query.rows * row_bytes,
                [&](int v) { return missing[v] * query.missing_factor + 0.5f; });
  }
  return query.absence > 0 && xsimd::any(gaps > zero);
}

// A tile is looked up in slices of so many vectors.
constexpr int kWidth = kRegisters / 8;
constexpr Size kSlice = kWidth * kLanes<Code>;

// Gives each compared subspace a byte for each pooled frame of a slice.
POSESEEK_INLINE void unpack(const CoarseRows& query, const std::uint8_t* slice,
                            std::uint8_t* names) {
  for (Size index = 0; index < query.subspace_count; ++index, names += kSlice) {
    const Size number = query.subspaces[index].number;
    const std::uint8_t* const pair = slice + (number >> 1) * kCoarseTileFrames;
    const auto unpack_with = [&](auto shifted) {
      each<kWidth>([&](int v) {
        const Levels both = xsimd::bitwise_cast<Level>(load(pair + v * kLanes<Code>));
        store(names + v * kLanes<Code>,
              xsimd::bitwise_cast<Code>(shifted(both)) & Bytes(kCentroids - 1));
      });
    };
    if (number & 1) {
      unpack_with([](Levels both) { return both >> 4; });
    } else {
      unpack_with([](Levels both) { return both; });
    }
  }
}

// Adds the entries of subspaces [first, stop) to the sums of a few rows.
template <int height>
POSESEEK_INLINE void add_entries(const std::uint8_t* names, const std::uint8_t* tables,
                                 Size row_bytes, Size first, Size stop, auto meanwhile,
                                 Bytes (&sums)[height][kWidth]) {
  for (Size index = first; index < stop; index += kSummedTables) {
    meanwhile();
    Bytes own[kSummedTables][kWidth];
    each<kSummedTables>([&](int t) {
      each<kWidth>([&](int v) {
        own[t][v] = pinned(load(names + (index + t) * kSlice + v * kLanes<Code>));
      });
    });
    each<height>([&](int r) {
      Bytes few[kWidth];
      each<kSummedTables>([&](int t) {
        const Bytes table = repeated_table(tables + r * row_bytes + (index + t) * kCentroids);
        each<kWidth>([&](int v) {
          const Bytes entries = looked_up(table, own[t][v]);
          few[v] = pinned(t ? few[v] + entries : entries);
        });
      });
      each<kWidth>([&](int v) { sums[r][v] = accumulated(sums[r][v], few[v]); });
    });
  }
}

POSESEEK_INLINE void add_absence(const CoarseRows& query, const CoarseCosts& costs) {
  const Size row_size = kPhases * costs.stride;
  for (Size phase = 0; phase < kPhases; ++phase) {
    for (Size column = 0; column < kColumns; column += kWide) {
      Level* const own = costs.costs + phase * costs.stride + column;
      const Levels excess = xsimd::ssub(load(own + query.rows * row_size), Levels(query.tolerated));
      if (xsimd::all(excess == Levels(0))) continue;
      const Levels extra = xsimd::min(excess * query.absence, Levels(kTopCoarseCost - 255));
      for (Size row = 0; row < query.rows; ++row)
        store(own + row * row_size, load(own + row * row_size) + extra);
    }
  }
}

[[gnu::flatten]] void costs(const CoarseRows& given, const std::uint8_t* tables, bool gaps,
                            const std::uint8_t* tile, const std::uint8_t* next_tile,
                            std::uint8_t* names, const CoarseCosts& target) {
  constexpr int kHeight = 3, kFetchedLines = kIsa == Isa::avx512 ? 3 : 1;
  const CoarseRows query = given;
  const CoarseCosts costs = target;
  const Size count = query.subspace_count, row_bytes = count * kCentroids;
  for (Size at = -costs.margin; at < 0; at += kWide) {
    Level* row = costs.costs + at;
    for (Size left = query.rows * kPhases; left > 0; --left, row += costs.stride)
      store(row, load(row + kColumns));
  }
  // Asking in a burst would fill the queue of cache misses and stall the arithmetic.
  const std::uint8_t* const end = next_tile + (next_tile - tile);
  const auto fetch = [&] {
    if (next_tile >= end) return;
    each<kFetchedLines>([&](int line) { __builtin_prefetch(next_tile + line * kVectorBytes); });
    next_tile += kFetchedLines * kVectorBytes;
  };
  for (Size first = 0; first < kCoarseTileFrames; first += kSlice) {
    const auto store_row = [&](Size row, const Bytes(&sums)[kWidth]) {
      each<kWidth>([&](int v) {
        const auto byte = static_cast<std::size_t>(first + v * kLanes<Code>);
        const auto phase = static_cast<Size>(byte / (2 * kColumns) * 2);
        Level* const even =
            costs.costs + (row * kPhases + phase) * costs.stride + byte / 2 % kColumns;
        const Levels both = xsimd::bitwise_cast<Level>(sums[v]);
        store(even, both & Levels(255));
        store(even + costs.stride, both >> 8);
      });
    };
    unpack(query, tile + first, names);
    Bytes steady[1][kWidth], missing[1][kWidth];
    each<kWidth>([&](int v) { steady[0][v] = missing[0][v] = Bytes(0); });
    if (gaps) {
      add_entries(names, tables + query.rows * row_bytes, 0, 0, count, fetch, missing);
      store_row(query.rows, missing[0]);
    }
    add_entries(names, tables, 0, query.first_steady, count, fetch, steady);
    for_blocks<kHeight>(query.rows, [&]<int height>(Size row) {
      Bytes sums[height][kWidth];
      each<height>([&](int r) { each<kWidth>([&](int v) { sums[r][v] = steady[0][v]; }); });
      add_entries(names, tables + row * row_bytes, row_bytes, 0, query.first_steady, fetch, sums);
      each<height>([&](int r) { store_row(row + r, sums[r]); });
    });
  }
  if (gaps) add_absence(query, costs);
}

POSESEEK_INLINE Levels least_of(const Levels (&phases)[kPhases]) {
  Levels lowest = phases[0];
  each<kPhases>([&](int phase) { lowest = xsimd::min(lowest, phases[phase]); });
  return lowest;
}

// The totals of a vector of columns stay in registers from the first row to the last.
[[gnu::flatten]] void best_paths(const CoarseCosts& given, const StepRange<Level>* steps,
                                 Level* all_tails, Level* least) {
  const CoarseCosts costs = given;
  for (Size column = 0; column < kColumns; column += kWide) {
    const Level* own = costs.costs + column;
    Level* tails = all_tails;
    Levels total[kPhases], best[kPhases];
    each<kPhases>([&](int phase) { total[phase] = load(own + phase * costs.stride); });
    for (Size row = 1; row < costs.rows; ++row, tails += kPhases * kVectorBytes / sizeof(Level)) {
      const StepRange<Level>& range = steps[row - 1];
      each<kPhases>([&](int phase) { best[phase] = Levels(static_cast<Level>(kTopLevel)); });
      // With each step the totals move on by a phase, and the last one into the next column.
      each<kLongestCoarseStep + 1>([&](int step) {
        if (step > range.most) return;
        if (step > 0) {
          Levels& last = total[kPhases - step];
          const Levels before = load(tails + (step - 1) * kWide);
          store(tails + (step - 1) * kWide, last);
          last = one_lane_later(before, last);
        }
        if (step < range.least) return;
        const Levels penalty(range.penalty(step));
        each<kPhases>([&](int phase) {
          best[phase] =
              xsimd::min(best[phase], total[(phase + kPhases - step) % kPhases] + penalty);
        });
      });
      own += kPhases * costs.stride;
      each<kPhases>(
          [&](int phase) { total[phase] = best[phase] + load(own + phase * costs.stride); });
    }
    store(least + column, least_of(total));
  }
}

[[gnu::flatten]] void least_slope(const CoarseCosts& given, const Size* all_offsets, Size slopes,
                                  Level* least) {
  const CoarseCosts costs = given;
  for (Size column = 0; column < kColumns; column += kWide) {
    Levels lowest(static_cast<Level>(kTopLevel));
    const Size* offsets = all_offsets;
    for (Size slope = 0; slope < slopes; ++slope) {
      Levels sums[kPhases];
      each<kPhases>([&](int phase) { sums[phase] = Levels(0); });
      for (Size row = 0; row < costs.rows; ++row, offsets += kPhases) {
        each<kPhases>([&](int phase) {
          sums[phase] = pinned(sums[phase] + load(costs.costs + column + offsets[phase]));
        });
      }
      lowest = xsimd::min(lowest, least_of(sums));
    }
    store(least + column, lowest);
  }
}

constexpr CoarseKernels kTable{fill_tables, costs, best_paths, least_slope};

}  // namespace

POSESEEK_EXPORT_TABLE(CoarseKernels, kTable)

}  // namespace poseseek
