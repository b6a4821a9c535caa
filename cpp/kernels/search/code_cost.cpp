#include "kernels/search/code_cost.hpp"

#include "kernels/search/bytes.hpp"

namespace poseseek {
namespace {

// A vector of bytes from each plane is a slice, and makes this many vectors of sums.
constexpr int kWidth = kGroupPlanes;
// The rows whose sums fit the registers together.
constexpr int kHeight = kRegisters == 32 ? 5 : 2;
constexpr Size kSlice = kLanes<Code>, kSumLanes = kLanes<std::int32_t>;

// Copies a slice's planes to (groups, kWidth) vectors. Returns whether a code is missing.
POSESEEK_INLINE bool gather(const Code* codes, const PlaneGroup* groups, Size count, Code* slice) {
  Bytes highest(0);
  for (Size g = 0; g < count; ++g) {
    Bytes planes[kWidth];
#pragma GCC unroll 4
    for (int p = 0; p < kWidth; ++p) planes[p] = load(codes + groups[g].offsets[p]);
    highest = xsimd::max(
        highest, xsimd::max(xsimd::max(planes[0], planes[1]), xsimd::max(planes[2], planes[3])));
    interleave(planes);
#pragma GCC unroll 4
    for (int v = 0; v < kWidth; ++v) store(slice + (g * kWidth + v) * kSlice, planes[v]);
  }
  return xsimd::any(highest == Bytes(kMissingCode));
}

POSESEEK_INLINE void fill_gaps(const PlaneGroup* groups, Size count, Code* slice,
                               Code* missing_costs) {
  for (Size g = 0; g < count; ++g) {
    const Bytes centre = repeated(groups[g].centres),
                missing_cost = repeated(groups[g].missing_costs);
    for (Size at = g * kWidth * kSlice; at < (g + 1) * kWidth * kSlice; at += kSlice) {
      const Bytes code = load(slice + at);
      const auto missing = code == Bytes(kMissingCode);
      store(slice + at, xsimd::select(missing, centre, code));
      store(missing_costs + at, xsimd::select(missing, missing_cost, Bytes(0)));
    }
  }
}

// Covers the rows with body<height>(first). What is left over is one block, since a low one waits
// for its sums.
template <int height = kHeight>
POSESEEK_INLINE void for_row_blocks(Size count, auto&& body, Size first = 0) {
  for (; first + height <= count; first += height) body.template operator()<height>(first);
  if constexpr (height > 1) for_row_blocks<height - 1>(count, body, first);
}

// Calls finish(row, sums) with each row's weighted sums of minima, a few rows at a time.
POSESEEK_INLINE void sum_minima(const CodeRows rows, const PlaneGroup* groups, Size count,
                                const Code* slice, auto meanwhile, auto finish) {
  for_row_blocks(rows.count, [&]<int height>(Size row) {
    const Code* const values = rows.values + row * count * kGroupPlanes;
    Sums sums[height][kWidth];
    const auto each = [&](auto visit) __attribute__((always_inline)) {
#pragma GCC unroll 8
      for (int r = 0; r < height; ++r) {
#pragma GCC unroll 4
        for (int v = 0; v < kWidth; ++v) visit(r, v);
      }
    };
    each([&](int r, int v) { sums[r][v] = Sums(rows.starts[row + r]); });
    for (Size g = 0; g < count; ++g) {
      meanwhile();
      if (const int coarser = groups[g].coarser) {
        each([&](int r, int v) { sums[r][v] = pinned(sums[r][v] >> coarser); });
      }
      const Bytes weights = repeated(groups[g].weights);
      Bytes codes[kWidth], value;
#pragma GCC unroll 4
      for (int v = 0; v < kWidth; ++v) codes[v] = pinned(load(slice + (g * kWidth + v) * kSlice));
      each([&](int r, int v) {
        if (v == 0) value = repeated(values + (r * count + g) * kGroupPlanes);
        sums[r][v] = add_products(sums[r][v], least(value, codes[v]), weights);
      });
    }
#pragma GCC unroll 8
    for (int r = 0; r < height; ++r) finish(row + r, sums[r]);
  });
}

[[gnu::noinline, gnu::flatten]] void sum_bias_terms(const CodeRowsAndBiases& query,
                                                    const Code* slice, std::int32_t* term_sums) {
  sum_minima(
      query.bias_terms, query.groups, query.group_count, slice, [] {},
      [&](Size row, const Sums(&sums)[kWidth]) {
#pragma GCC unroll 4
        for (int v = 0; v < kWidth; ++v) store(term_sums + row * kSlice + v * kSumLanes, sums[v]);
      });
}

// `missing_sums` may be null.
POSESEEK_INLINE void add_up_biases(const CodeRowsAndBiases& query, const std::int32_t* term_sums,
                                   const std::int32_t* missing_sums, std::int32_t* biases) {
  for (Size set = 0; set < query.sets; ++set) {
    const Size first = query.first_term[set], stop = query.first_term[set + 1];
    for (Size at = 0; at < kSlice; at += kSumLanes) {
      Vec<float> bias(0);
      if (missing_sums) bias = xsimd::to_float(load(missing_sums + first * kSlice + at)) * 0.5f;
      for (Size row = first; row < stop; ++row)
        bias += xsimd::to_float(load(term_sums + row * kSlice + at)) * query.factors[row];
      store(biases + set * kSlice + at, xsimd::to_int(bias));
    }
  }
}

[[gnu::flatten]] void costs(const Code* const* chunks, const CodeRowsAndBiases& query,
                            std::int32_t* scratch, Level* costs, Size cost_stride) {
  const PlaneGroup* const groups = query.groups;
  const Size count = query.group_count;
  const Size* const set_of_row = query.set_of_row;
  const Sums shift(query.shift);
  Code* const slice = reinterpret_cast<Code*>(scratch);
  Code* const missing_costs = slice + count * kWidth * kSlice;
  std::int32_t* const term_sums = scratch + 2 * count * kSlice;
  std::int32_t* const missing_sums = term_sums + query.bias_terms.count * kSlice;
  std::int32_t* const biases = missing_sums + query.bias_terms.count * kSlice;
  // Asking in a burst would fill the queue of cache misses and stall the arithmetic.
  const Code* const* const next = chunks + kTileChunks;
  const std::int32_t* const planes = query.planes;
  const Size lines = query.plane_count * kTileChunks;
  const Size turns = (query.rows.count + kHeight - 1) / kHeight * count * (kCodeFrames / kSlice);
  const Size pace = (lines + turns - 1) / turns;
  Size line = 0;
  const auto fetch = [&] {
    for (const Size stop = smaller(line + pace, lines); line < stop; ++line)
      __builtin_prefetch(next[line & (kTileChunks - 1)] + planes[line >> 2]);
  };
  static_assert(kTileChunks == 1 << 2);
  for (Size column = 0; column < kCodeFrames; column += kSlice) {
    const Code* const codes = chunks[column / kChunkFrames] + column % kChunkFrames;
    const bool gaps = gather(codes, groups, count, slice);
    if (gaps) {
      fill_gaps(groups, count, slice, missing_costs);
      sum_bias_terms(query, missing_costs, missing_sums);
    }
    sum_bias_terms(query, slice, term_sums);
    add_up_biases(query, term_sums, gaps ? missing_sums : nullptr, biases);
    sum_minima(query.rows, groups, count, slice, fetch, [&](Size row, const Sums(&sums)[kWidth]) {
      const std::int32_t* const bias = biases + set_of_row[row] * kSlice;
      const auto cost = [&](int v) {
        const Sums whole = load(bias + v * kSumLanes) - sums[v];
        return kIsa == Isa::sse2 ? whole >> query.shift : whole >> shift;
      };
      Level* const target = costs + row * cost_stride + column;
      store(target, narrowed(cost(0), cost(1)));
      store(target + kLanes<Level>, narrowed(cost(2), cost(3)));
    });
  }
}

constexpr CodeCostKernels kTable{costs};

}  // namespace

POSESEEK_EXPORT_TABLE(CodeCostKernels, kTable)

}  // namespace poseseek
