// Whole-array transforms: resampling and the bone-direction descriptor.
#pragma once

#include <span>

#include "core/parallel.hpp"
#include "kernels/layout.hpp"
#include "kernels/search/bones.hpp"

namespace poseseek {

// Writes `length` contiguous frames. `source` must have at least one.
template <class T>
void resample(const Frames<T>& source, Size length, bool linear, T* target, Execution& execution);

// Writes contiguous (frames, bones, 2) or, if `full`, (frames, bones, dimensions).
template <class T>
void bone_directions(const Frames<T>& joints, std::span<const Bone> bones, const UpAxis& up,
                     bool full, T* target, Execution& execution);

// Throws unless the bones and the axis fit `joint_count` joints.
void check_bones(std::span<const Bone> bones, Size joint_count, const UpAxis& up);

// Calls body(first, count) over stretches of [0, frames) that each write megabytes of a result,
// since threads that share a fresh huge page wait for each other to fault it in.
void for_stretches(Size frames, Size bytes_per_frame, double nanoseconds_per_frame,
                   Execution& execution, const std::function<void(Size, Size)>& body);

}  // namespace poseseek
