#include "kernels/search/bridge.hpp"

#include <bit>

#include "kernels/search/blocks.hpp"

namespace poseseek {
namespace {

// A bit for each of 64 columns.
using Word = std::uint64_t;
constexpr Size kWordColumns = 64;
// Gaps are listed for this many columns, and then filled, which spares mispredicted branches.
constexpr Size kListedColumns = 4 * kWordColumns;

template <class T>
POSESEEK_INLINE Vec<T> lane_numbers() {
  static constexpr T kNumbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kNumbers);
}

// One joint's rows of the tile, and its frames in the recording. Both count from column 0.
template <class T, int dimensions>
struct JointRows {
  T* rows;
  Size stride;
  const T* frames;
  Size frame_stride, value_stride;
  Size first_frame, stop_frame;  // the columns at which the recording begins and ends
  Size longest;
  T largest;
  float cost, *frame_costs;
  GapsFound& found;

  // The columns of [column, column + count) where the joint is missing. `large` notes the lanes
  // where it may be too large.
  POSESEEK_INLINE Word missing_from(Size column, Size count,
                                    typename Vec<T>::batch_bool_type& large) const {
    Word missing = 0;
    for (Size at = 0; at < count; at += kLanes<T>) {
      const T* const values = rows + column + at;
      Vec<T> square = load(values) * load(values);  // NaN only if a coordinate is
      for (int axis = 1; axis < dimensions; ++axis) {
        square = xsimd::fma(load(values + axis * stride), load(values + axis * stride), square);
      }
      missing |= xsimd::isnan(square).mask() << at;
      large = large | (square >= Vec<T>(largest * largest));
    }
    return missing;
  }

  // It also notes a point that is too large.
  POSESEEK_INLINE bool missing_in_recording(Size column) const {
    bool missing = false, large = false;
    for (int axis = 0; axis < dimensions; ++axis) {
      const T value = frames[column * frame_stride + axis * value_stride];
      missing |= value != value;
      large |= __builtin_fabs(value) > largest;
    }
    found.too_large |= large && !missing;
    return missing;
  }

  // Puts columns [begin, end) on the line between those `before` and `after` their gap, whose
  // coordinates read(column, axis) gives. A gap that is not short gets NaN instead. Both take the
  // same steps, a vector at a time, since branches on a gap's length are often mispredicted.
  POSESEEK_INLINE void fill(Size begin, Size end, Size before, Size after, bool is_short,
                            auto read) const {
    static constexpr T kFactors[] = {kNan<T>, 1};
    T start[dimensions], rise[dimensions];
    for (int axis = 0; axis < dimensions; ++axis) {
      start[axis] = read(before, axis);
      rise[axis] = read(after, axis) - start[axis];
    }
    const T length = static_cast<T>(after - before) * kFactors[is_short];
    for (Size column = begin; column < end; column += kLanes<T>) {
      const auto within = lane_numbers<T>() < Vec<T>(static_cast<T>(end - column));
      const Vec<T> share = (lane_numbers<T>() + static_cast<T>(column - before)) / length;
      for (int axis = 0; axis < dimensions; ++axis) {
        T* const values = rows + axis * stride + column;
        store(values, xsimd::select(within, start[axis] + share * rise[axis], load(values)));
      }
    }
    const Size bridged_end = begin + (end - begin) * is_short;
    Size column = begin;
    do {
      const auto within =
          lane_numbers<float>() < Vec<float>(static_cast<float>(bridged_end - column));
      const Vec<float> costs = load(frame_costs + column);
      store(frame_costs + column, xsimd::select(within, costs + cost, costs));
    } while ((column += kLanes<float>) < bridged_end);
  }

  // For a gap with both its neighbours in the tile.
  POSESEEK_INLINE void fill_inner(Size begin, Size end) const {
    fill(begin, end, begin - 1, end, end - begin <= longest,
         [&](Size column, int axis) { return rows[axis * stride + column]; });
  }

  // For a gap that may go on outside the tile. It is followed only as far as could matter.
  POSESEEK_INLINE void fill_outer(Size begin, Size end) const {
    Size before = begin - 1, after = end;
    const auto is_short = [&] {
      return before >= first_frame && after < stop_frame && after - before - 1 <= longest;
    };
    while (is_short() && missing_in_recording(before)) --before;
    while (is_short() && missing_in_recording(after)) ++after;
    if (!is_short()) return fill(begin, end, before, after, false, [](Size, int) { return T(0); });
    fill(begin, end, before, after, true, [&](Size column, int axis) {
      return frames[column * frame_stride + axis * value_stride];
    });
  }

  // Bridges the gaps of one frame, which are the commonest, in `count` columns at once. `lone` has
  // a bit for each, and their neighbours lie within those columns.
  POSESEEK_INLINE void fill_lone(Size column, Size count, Word lone) const {
    for_vectors<T, 4>(count, [&]<int width>(Size at) {
      using Mask = typename Vec<T>::batch_bool_type;
      Mask masks[width];
      for (int v = 0; v < width; ++v) {
        masks[v] = Mask::from_mask(lone >> (at + v * kLanes<T>)&((Word{1} << kLanes<T>)-1));
      }
#pragma GCC unroll 3
      for (int axis = 0; axis < dimensions; ++axis) {
        T* const row = rows + axis * stride + column + at;
        Vec<T> before[width], after[width];
        load_run(row - 1, before);
        load_run(row + 1, after);
        for (int v = 0; v < width; ++v) {
          const Vec<T> middle = before[v] + T(0.5) * (after[v] - before[v]);
          store(row + v * kLanes<T>, xsimd::select(masks[v], middle, load(row + v * kLanes<T>)));
        }
      }
    });
    for_vectors<float, 4>(count, [&]<int width>(Size at) {
      for (int v = 0; v < width; ++v, at += kLanes<float>) {
        const auto mask =
            Vec<float>::batch_bool_type::from_mask(lone >> at & ((Word{1} << kLanes<float>)-1));
        const Vec<float> costs = load(frame_costs + column + at);
        store(frame_costs + column + at, xsimd::select(mask, costs + cost, costs));
      }
    });
  }

  // For at most kListedColumns, counted from a whole vector.
  POSESEEK_INLINE void fill_gaps(Size begin, Size end) const {
    constexpr int kAtOnce = 6, kFewestLone = 2;
    int edges[kListedColumns + kAtOnce + 1], *last = edges;  // where each gap begins and ends
    typename Vec<T>::batch_bool_type large(false);
    Word open = 0;
    for (Size column = begin & -kLanes<T>; column < end; column += kWordColumns) {
      const Size count = smaller(kWordColumns, end - column);
      const Word wanted =
          (~Word{0} << larger<Size>(begin - column, 0)) & (~Word{0} >> (kWordColumns - count));
      Word missing = missing_from(column, count, large) & wanted;
      const Word seen = wanted & ~missing, lone = missing & seen << 1 & seen >> 1;
      if (__builtin_popcountll(lone) >= kFewestLone) {
        fill_lone(column, count, lone);
        missing &= ~lone;
        found.any = true;
      }
      Word changes = missing ^ (missing << 1 | open);
      open = missing >> (kWordColumns - 1);
      int* edge = last;
      last += __builtin_popcountll(changes);
      for (; edge < last; edge += kAtOnce) {
#pragma GCC unroll 16
        for (int at = 0; at < kAtOnce; ++at, changes &= changes - 1) {
          edge[at] = static_cast<int>(column) + std::countr_zero(changes);
        }
      }
    }
    if (open) *last++ = static_cast<int>(end);
    if (xsimd::any(large)) {
      for (Size column = begin; column < end; ++column) missing_in_recording(column);
    }
    found.any |= last > edges;
    for (const int* gap = edges; gap < last; gap += 2) {
      gap[0] == begin || gap[1] == end ? fill_outer(gap[0], gap[1]) : fill_inner(gap[0], gap[1]);
    }
  }
};

template <class T, int dimensions>
[[gnu::flatten]] GapsFound bridge_in(const Frames<T>& joints, Size first, Size begin, Size end,
                                     const Bridging<T>& bridging, T* tile, Size stride,
                                     float* frame_costs) {
  GapsFound found;
  for (Size joint = 0; joint < joints.groups; ++joint) {
    const JointRows<T, dimensions> rows{
        tile + joint * dimensions * stride,
        stride,
        joints.data + first * joints.frame_stride + joint * joints.group_stride,
        joints.frame_stride,
        joints.value_stride,
        -first,
        joints.count - first,
        bridging.longest,
        bridging.largest,
        bridging.costs[joint],
        frame_costs,
        found};
    for (Size column = begin, stop; column < end; column = stop) {
      stop = smaller(end, (column & -kLanes<T>)+kListedColumns);
      rows.fill_gaps(column, stop);
    }
  }
  return found;
}

template <class T>
GapsFound bridge(const Frames<T>& joints, Size first, Size begin, Size end,
                 const Bridging<T>& bridging, T* tile, Size stride, float* frame_costs) {
  const auto chosen = joints.values == 3 ? bridge_in<T, 3> : bridge_in<T, 2>;
  return chosen(joints, first, begin, end, bridging, tile, stride, frame_costs);
}

template <class T>
constexpr BridgeKernels<T> kTable{bridge<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(BridgeKernels, kTable)

}  // namespace poseseek
