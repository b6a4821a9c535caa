// The pack kernels with their scratch: what a fused computation on n x n matrices is built from.
// kernels/spd/tables.hpp describes packs. Make one Packs for each thread.
//
//   Packs<T> packs(n);
//   packs.load(matrices, first, Part::lower, triangle);
//   packs.decompose({triangle, values, vectors});
//   packs.map(function, values, mapped);
//   packs.compose(vectors, mapped, triangle);                   // function(matrix)
//   packs.pull_back(function, values, mapped, vectors, grad);   // its backward pass
#pragma once

#include <algorithm>
#include <numbers>

#include "core/buffer.hpp"
#include "core/dispatch.hpp"
#include "kernels/layout.hpp"
#include "kernels/spd/tables.hpp"

namespace poseseek::spd {

// How a caller's array holds a symmetric matrix: whole, or as its upper triangle row by row with
// the off-diagonal entries times sqrt(2), which keeps the Frobenius norm.
enum class Form { matrix, vector };

template <class T>
class Packs {
 public:
  const SolverKernels<T>& solver = kernels<SolverKernels<T>>();
  const SpectrumKernels<T>& spectrum = kernels<SpectrumKernels<T>>();
  const AlgebraKernels<T>& algebra = kernels<AlgebraKernels<T>>();
  const LayoutKernels<T>& layout = kernels<LayoutKernels<T>>();
  const Size lanes = solver.lanes;
  const Size n;

  explicit Packs(Size order)
      : n(order), scratch_(allocate(std::max(solver.scratch_size(n), algebra_scratch_size(n)))) {}

  Buffer<T> allocate(Size entries) const { return Buffer<T>(entries * lanes); }
  LaneMask all_lanes() const { return (LaneMask{1} << lanes) - 1; }

  // Items from `first` on, entry for entry. Lanes past the last item repeat it.
  void gather(const Frames<T>& items, Size first, T* pack) const {
    layout.to_tile(items, first, std::min(lanes, items.count - first), pack, lanes);
  }
  // The first `count` lanes, as contiguous items of `entries` values.
  void scatter(const T* pack, Size entries, Size count, T* items) const {
    layout.from_tile(pack, lanes, entries, count, items);
  }

  // Matrices from `first` on, as a triangle. Returns the lanes that are not finite.
  LaneMask load(const Frames<T>& matrices, Size first, Part part, T* triangle) {
    gather(matrices, first, scratch_.data());
    return algebra.fold(scratch_.data(), n, part, triangle);
  }
  // The same for Form::vector, unchecked. It also turns a gradient by a vector into a triangle.
  void load_vectors(const Frames<T>& vectors, Size first, T* triangle) const {
    gather(vectors, first, triangle);
    algebra.scale_off_diagonal(triangle, n, std::numbers::sqrt2_v<T> / 2);
  }
  // Writes the first `count` lanes. Form::vector leaves the triangle scaled.
  void store(T* triangle, Form form, Size count, T* items) {
    if (form == Form::vector) {
      algebra.scale_off_diagonal(triangle, n, std::numbers::sqrt2_v<T>);
      scatter(triangle, triangle_size(n), count, items);
    } else {
      algebra.unfold(triangle, n, scratch_.data());
      scatter(scratch_.data(), n * n, count, items);
    }
  }

  void decompose(const Eigenproblem<T>& problem) { decompose(&problem, 1); }
  // Fastest with packs_in_flight(n) of them.
  void decompose(const Eigenproblem<T>* problems, int count) {
    solver.decompose(problems, count, n, scratch_.data());
  }
  Faults map(const Function& function, const T* values, T* mapped) const {
    return spectrum.map(function, values, n, mapped);
  }
  void compose(const T* vectors, const T* mapped, T* triangle) {
    algebra.compose(vectors, mapped, n, triangle, scratch_.data());
  }
  // W S W', or W' S W if `transposed`. `result` may be `triangle`.
  void congruence(const T* square, bool transposed, const T* triangle, T* result) {
    algebra.congruence(square, transposed, triangle, n, result, scratch_.data());
  }
  // The lanes that ReEig with this floor leaves alone, at a small part of a decomposition's cost.
  LaneMask exceeds(const T* triangle, T floor) {
    return algebra.exceeds(triangle, n, floor, scratch_.data());
  }

  // Turns the symmetric gradient by function(A) into that by A, in place: V (L o V' G V) V', with L
  // the divided differences. Returns the lanes where the function has no derivative.
  LaneMask pull_back(const Function& function, const T* values, const T* mapped, const T* vectors,
                     T* gradient) {
    LaneMask faults = 0;
    congruence(vectors, true, gradient, gradient);
    for (Size row = 0; row < n; ++row) {
      faults |= spectrum.slopes(function, values, mapped, n, row, scratch_.data());
      algebra.multiply(gradient + (row_offset(n, row) + row) * lanes, scratch_.data(), n - row);
    }
    congruence(vectors, false, gradient, gradient);
    return faults;
  }

 private:
  Buffer<T> scratch_;
};

}  // namespace poseseek::spd
