#include "kernels/search/bones.hpp"

#include "kernels/simd.hpp"

namespace poseseek {
namespace {

template <class T, int dimensions, bool full>
bool directions_of(const T* joints, Size joint_stride, const Bone* bones, Size bone_count,
                   const UpAxis& up, Size count, T* features, Size stride) {
  // Rows in the order (vertical, horizontal...), unless the caller's own axes are wanted.
  Size rows[dimensions];
  for (int d = 0; d < dimensions; ++d) {
    rows[d] = (full ? d : (up.axis + d) % dimensions) * joint_stride;
  }
  const T down = static_cast<T>(-up.sign);
  const T sideways = up.axis == 1 ? down : -down;  // the sign of s x g in 2D
  typename Vec<T>::batch_bool_type overflow(false);
  for (Size b = 0; b < bone_count; ++b, features += (full ? dimensions : 2) * stride) {
    const T* start = joints + bones[b].start * dimensions * joint_stride;
    const T* end = joints + bones[b].end * dimensions * joint_stride;
    for (Size column = 0; column < count; column += kLanes<T>) {
      Vec<T> bone[dimensions];
      for (int d = 0; d < dimensions; ++d) {
        bone[d] = load(end + rows[d] + column) - load(start + rows[d] + column);
      }
      Vec<T> level = bone[1] * bone[1];
      if constexpr (dimensions == 3) level += bone[2] * bone[2];
      const Vec<T> square = level + bone[0] * bone[0];
      overflow = overflow | (square == Vec<T>(kInfinity<T>));
      const Vec<T> inverse = xsimd::select(square >= Vec<T>(std::numeric_limits<T>::min()),
                                           T(1) / xsimd::sqrt(square), Vec<T>(kNan<T>));
      if constexpr (full) {
        for (int d = 0; d < dimensions; ++d) {
          store(features + d * stride + column, bone[d] * inverse);
        }
      } else {
        store(features + column,
              (dimensions == 3 ? xsimd::sqrt(level) : bone[1] * sideways) * inverse);
        store(features + stride + column, bone[0] * down * inverse);
      }
    }
  }
  return xsimd::none(overflow);
}

template <class T>
bool directions(const T* joints, Size joint_stride, const Bone* bones, Size bone_count,
                const UpAxis& up, bool full, Size count, T* features, Size stride) {
  const auto chosen = up.dimensions == 3
                          ? (full ? directions_of<T, 3, true> : directions_of<T, 3, false>)
                          : (full ? directions_of<T, 2, true> : directions_of<T, 2, false>);
  return chosen(joints, joint_stride, bones, bone_count, up, count, features, stride);
}

template <class T>
constexpr BoneKernels<T> kTable{directions<T>};

}  // namespace

POSESEEK_EXPORT_FLOAT_TABLES(BoneKernels, kTable)

}  // namespace poseseek
