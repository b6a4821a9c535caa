// Kernels for symmetric matrices, one matrix to a SIMD lane.
//
// A pack holds `lanes` matrices interleaved: entry k of lane l is at [k * lanes + l], aligned to a
// vector. Sizes here count such entries. A pack has one of three shapes:
//   square    n * n entries, row by row
//   triangle  triangle_size(n) entries: the upper triangle of a symmetric matrix, row by row
//   spectrum  n + 1 entries: eigenvalues in no order, then the size of their rounding error
// No lane's result depends on another lane. core/spd/packs.hpp wraps these tables with scratch.
#pragma once

#include <cstdint>
#include <limits>

#include "kernels/isa.hpp"

namespace poseseek::spd {

using LaneMask = std::uint32_t;

[[gnu::always_inline]] constexpr Size triangle_size(Size n) { return n * (n + 1) / 2; }
// Entry (row, column) of a triangle, for column >= row, is at row_offset(n, row) + column.
[[gnu::always_inline]] constexpr Size row_offset(Size n, Size row) {
  return row * n - triangle_size(row);
}

enum class Kind { identity, log, exp, sqrt, invsqrt, power };

inline constexpr double kNoFloor = -std::numeric_limits<double>::infinity();

// The map x -> kind(max(x, floor)) of each eigenvalue. ReEig is the identity with a floor.
struct Function {
  Kind kind = Kind::identity;
  double floor = kNoFloor;
  double exponent = 1;
};

// Which entries of a square stand for the symmetric matrix.
enum class Part { lower, upper, mean };

template <class T>
struct Eigenproblem {
  T* matrix;   // a triangle, which is destroyed
  T* values;   // a spectrum
  T* vectors;  // a square with an eigenvector in each column, or null
};

// How many packs are best solved at once: several hide the latency of the iteration, as long as
// they share the second-level cache.
inline constexpr int kMostInFlight = 4;
[[gnu::always_inline]] constexpr int packs_in_flight(Size n) {
  return n <= 12 ? 4 : n <= 64 ? 2 : 1;
}

template <class T>
struct SolverKernels {
  Size lanes;
  Size (*scratch_size)(Size n);
  // Solves `count` packs with scratch_size(n) entries. Input that is not finite ends in nonsense.
  void (*decompose)(const Eigenproblem<T>* problems, int count, Size n, T* scratch);
};

// Lanes where a function has no value or no derivative, and lanes where it overflows.
struct Faults {
  LaneMask domain, overflow;
};

template <class T>
struct SpectrumKernels {
  // mapped[k] = function(values[k]) for the n eigenvalues of a spectrum.
  Faults (*map)(const Function& function, const T* values, Size n, T* mapped);
  // The divided differences between eigenvalue `row` and eigenvalues row .. n - 1, which are one
  // row of a triangle. Returns the lanes where one is not finite.
  LaneMask (*slopes)(const Function& function, const T* values, const T* mapped, Size n, Size row,
                     T* slopes);
  // The place of each eigenvalue in rising order.
  void (*ranks)(const T* values, Size n, T* ranks);
};

// Below, `scratch` holds algebra_scratch_size(n) entries, and an output may be the input triangle.
[[gnu::always_inline]] constexpr Size algebra_scratch_size(Size n) { return 2 * n * n + 4 * n; }

template <class T>
struct AlgebraKernels {
  // A square to a triangle. Returns the lanes that hold a NaN or an infinity anywhere.
  LaneMask (*fold)(const T* square, Size n, Part part, T* triangle);
  void (*unfold)(const T* triangle, Size n, T* square);
  void (*scale_off_diagonal)(T* triangle, Size n, T factor);
  // Entry by entry: target *= factors, and target += terms.
  void (*multiply)(T* target, const T* factors, Size count);
  void (*add)(T* target, const T* terms, Size count);
  // V diag(weights) V' as a triangle.
  void (*compose)(const T* vectors, const T* weights, Size n, T* triangle, T* scratch);
  // W S W', or W' S W if `transposed`, for a square W and a triangle S.
  void (*congruence)(const T* square, bool transposed, const T* triangle, Size n, T* result,
                     T* scratch);
  // The lanes whose eigenvalues all exceed `floor`, by a Cholesky factorisation.
  LaneMask (*exceeds)(const T* triangle, Size n, T floor, T* scratch);
  // Moves the off-diagonal entries of some lanes to the triangle `aside`, which is 0 elsewhere.
  void (*set_aside)(T* triangle, Size n, LaneMask lanes, T* aside);
};

template <class T>
struct MomentKernels {
  // The mean of `count` rows of `width` values, and `scale` times the sum of the outer products of
  // their deviations. These are ordinary arrays: the rows of `centred` (count of them, scratch) and
  // `scatter` (pitch of them) are `pitch` apart, a whole number of the widest vectors.
  void (*scatter)(const T* rows, Size count, Size width, Size pitch, T scale, T* centred, T* mean,
                  T* scatter);
};

}  // namespace poseseek::spd
