#include "kernels/search/bridge.hpp"

#include "kernels/simd.hpp"

namespace poseseek {
namespace {

// A bit for each of 64 columns.
using Word = std::uint64_t;
constexpr Size kWordColumns = 64;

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

  // The columns of [column, column + count) where the joint is missing.
  POSESEEK_INLINE Word missing_from(Size column, Size count, Word wanted) const {
    Word missing = 0, large = 0;
    for (Size at = 0; at < count; at += kLanes<T>) {
      const Vec<T> x = load(rows + column + at), y = load(rows + stride + column + at);
      const Vec<T> z = dimensions == 3 ? load(rows + 2 * stride + column + at) : y;
      // A sum of magnitudes is NaN only if one of them is.
      missing |= xsimd::isnan(abs(x) + abs(y) + abs(z)).mask() << at;
      large |= (max(max(abs(x), abs(y)), abs(z)) > Vec<T>(largest)).mask() << at;
    }
    found.too_large |= (large & ~missing & wanted) != 0;
    return missing & wanted;
  }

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

  POSESEEK_INLINE void blank(Size begin, Size end) const {
    for (int axis = 0; axis < dimensions; ++axis) {
      for (Size column = begin; column < end; ++column) rows[axis * stride + column] = kNan<T>;
    }
  }

  // Puts columns [begin, end) on the line between those `before` and `after` their gap, whose
  // coordinates read(column, axis) gives.
  POSESEEK_INLINE void draw_line(Size begin, Size end, Size before, Size after, auto read) const {
    T start[dimensions], rise[dimensions];
    for (int axis = 0; axis < dimensions; ++axis) {
      start[axis] = read(before, axis);
      rise[axis] = read(after, axis) - start[axis];
    }
    Size column = begin;
    do {
      asm("" : "+r"(column));  // gaps are too short to gain from being vectorised
      const T share = static_cast<T>(column - before) / static_cast<T>(after - before);
      for (int axis = 0; axis < dimensions; ++axis) {
        rows[axis * stride + column] = start[axis] + share * rise[axis];
      }
      frame_costs[column] += cost;
    } while (++column < end);
  }

  // For a gap with both its neighbours in the tile.
  POSESEEK_INLINE void fill_inner(Size begin, Size end) const {
    if (end - begin > longest) return blank(begin, end);
    draw_line(begin, end, begin - 1, end,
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
    if (!is_short()) return blank(begin, end);
    draw_line(begin, end, before, after, [&](Size column, int axis) {
      return frames[column * frame_stride + axis * value_stride];
    });
  }

  POSESEEK_INLINE void fill_gaps(Size begin, Size end) const {
    bool open = false;  // whether the gap that began at `gap` is still going on
    Size gap = 0;
    for (Size column = begin & -kLanes<T>; column < end; column += kWordColumns) {
      const Size count = smaller(kWordColumns, end - column);
      const Word wanted =
          (~Word{0} << larger<Size>(begin - column, 0)) & (~Word{0} >> (kWordColumns - count));
      const Word missing = missing_from(column, count, wanted);
      found.any |= missing != 0;
      const Word after_missing = missing << 1 | open;
      Word starts = missing & ~after_missing;
      for (Word stops = after_missing & ~missing & wanted; stops; stops &= stops - 1) {
        if (!open) {
          gap = column + __builtin_ctzll(starts);
          starts &= starts - 1;
        }
        open = false;
        const Size stop = column + __builtin_ctzll(stops);
        gap == begin ? fill_outer(gap, stop) : fill_inner(gap, stop);
      }
      if (starts) gap = column + __builtin_ctzll(starts), open = true;
    }
    if (open) fill_outer(gap, end);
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
    rows.fill_gaps(begin, end);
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
