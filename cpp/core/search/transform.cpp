#include "core/search/transform.hpp"

#include <stdexcept>

#include "core/dispatch.hpp"
#include "core/search/tile.hpp"
#include "kernels/search/resample.hpp"

namespace poseseek {

void check_bones(std::span<const Bone> bones, Size joint_count, const UpAxis& up) {
  if (up.dimensions < 2 || up.dimensions > 3 || up.axis < 0 || up.axis >= up.dimensions) {
    throw std::invalid_argument("joints must have 2 or 3 coordinates, one of which points up");
  }
  for (const Bone& bone : bones) {
    for (const Size joint : {bone.start, bone.end}) {
      if (joint < 0 || joint >= joint_count) {
        throw std::invalid_argument("bones must join joints 0 to " +
                                    std::to_string(joint_count - 1) + ", got joint " +
                                    std::to_string(joint));
      }
    }
  }
}

void for_stretches(Size frames, Size bytes_per_frame, double nanoseconds_per_frame,
                   Execution& execution, const std::function<void(Size, Size)>& body) {
  if (frames == 0 || bytes_per_frame == 0) return;
  const int workers =
      execution.workers(frames, nanoseconds_per_frame * static_cast<double>(frames));
  const Size rounds = ceil_div(frames * bytes_per_frame, workers * (Size{16} << 20));
  const Size stretch = ceil_div(frames, workers * rounds);
  execution.run(ceil_div(frames, stretch), workers, [&](Size task, int) {
    body(task * stretch, std::min(stretch, frames - task * stretch));
  });
}

template <class T>
void resample(const Frames<T>& source, Size length, bool linear, T* target, Execution& execution) {
  if (source.count < 1) throw std::invalid_argument("resampling needs at least 1 frame, got 0");
  const auto kernel = kernels<ResampleKernels<T>>().resample;
  const Size features = source.groups * source.values, bytes = features * sizeof(T);
  for_stretches(length, bytes, 1 + 0.02 * bytes, execution, [&](Size first, Size count) {
    kernel(source, length, linear, first, count, target + first * features);
  });
}

template <class T>
void bone_directions(const Frames<T>& joints, std::span<const Bone> bones, const UpAxis& up,
                     bool full, T* target, Execution& execution) {
  check_bones(bones, joints.groups, up);
  const auto& layout = kernels<LayoutKernels<T>>();
  const auto directions = kernels<BoneKernels<T>>().directions;
  const Size features = std::ssize(bones) * (full ? up.dimensions : 2),
             bytes = features * sizeof(T);
  for_stretches(joints.count, bytes, 0.08 * bytes, execution, [&](Size first, Size frames) {
    const Tile<T> positions(joints.groups * joints.values), described(features);
    // Short steps keep reading, arithmetic and writing close enough together to overlap.
    constexpr Size kStep = 32;
    for (Size frame = first; frame < first + frames; frame += kStep) {
      const Size count = std::min(kStep, first + frames - frame);
      layout.to_tile(joints, frame, count, positions.row(), positions.stride());
      if (!directions(positions.row(), positions.stride(), bones.data(), std::ssize(bones), up,
                      full, count, described.row(), described.stride())) {
        throw std::overflow_error("a coordinate is infinite or too large to square");
      }
      layout.from_tile(described.row(), described.stride(), features, count,
                       target + frame * features);
    }
  });
}

#define POSESEEK_INSTANTIATE(T)                                                                   \
  template void resample(const Frames<T>&, Size, bool, T*, Execution&);                           \
  template void bone_directions(const Frames<T>&, std::span<const Bone>, const UpAxis&, bool, T*, \
                                Execution&);
POSESEEK_INSTANTIATE(float)
POSESEEK_INSTANTIATE(double)

}  // namespace poseseek
