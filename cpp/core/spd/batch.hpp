// Spectral functions of whole batches of symmetric matrices, on threads.
//
// Inputs are Frames with any strides: (count, n, n) for matrices and (count, 1, length) for
// vectors. Outputs are contiguous. A matrix's result depends on neither its batch nor the threads.
#pragma once

#include <stdexcept>

#include "core/parallel.hpp"
#include "core/spd/packs.hpp"

namespace poseseek::spd {

enum class Fault { not_finite, domain, overflow, no_derivative };

struct MatrixError : std::domain_error {
  MatrixError(Fault fault, Size index, double least = 0, double greatest = 0);
  Fault fault;
  Size index;
  double least, greatest;  // eigenvalues
};

// Throws for the lowest of `lanes`, if any. `values` is a spectrum whose lane 0 is matrix `first`.
template <class T>
void refuse(LaneMask lanes, Fault fault, Size first, const T* values, Size n);

// How the matrices A meet the whiteners W, if there are any, to give W A W'.
enum class Pairing {
  matched,  // matrix i with whitener i
  crossed,  // every whitener with every matrix: outputs are (whiteners, matrices, ...)
  upper,    // crossed, but outputs where the matrix's index is the lower may be left unwritten
};

// Any output may be null.
template <class T>
struct Transform {
  Frames<T> matrices;
  Part part = Part::lower;
  Function function{};
  Frames<T> whiteners{};
  Pairing pairing = Pairing::matched;

  T* result = nullptr;  // function(A)
  Form form = Form::matrix;
  T* squared_norms = nullptr;  // of function(A)
  // With `sorted`: n rising eigenvalues and their vectors in columns. Without: n + 1 values and
  // vectors for pull_back alone, since a matrix that ReEig leaves alone is recorded as diagonal.
  T* values = nullptr;
  T* vectors = nullptr;
  bool sorted = false;
};

template <class T>
void transform(const Transform<T>& job, Execution& execution);

// The symmetric gradient by each matrix, from the unsorted values and vectors that transform gave
// and the gradients by its results.
template <class T>
void pull_back(const Function& function, const Frames<T>& values, const Frames<T>& vectors,
               const Frames<T>& gradients, Form form, T* result, Execution& execution);

// For spectra of n + 1 values from another solver: the n mapped values and, unless null, the
// n x n divided differences.
template <class T>
void map_spectra(const Function& function, const Frames<T>& values, T* mapped, T* slopes);

}  // namespace poseseek::spd
