// The recurrent cell of SRU-HOS-NET, on one pack of sequences that each have their own weights.
//
// The cell's states are moving averages of its past P, so its mixtures of them are plain weighted
// sums of those P, which the backward pass needs in any case:
//   P[t] = ReEig(gain h[t] + sum over k of feedback[k] P[t - 1 - k])
//   output = W (sum over t of readout[t] P[t]) W'
// A lane that is shorter than its pack has a readout of zero past its end.
#pragma once

#include <functional>

#include "core/spd/packs.hpp"
#include "kernels/sru/tables.hpp"

namespace poseseek::sru {

// A cell's weights, and their gradient, lie in a row: gain, feedback, readout, W by rows.
struct CellShape {
  Size n, most_steps;
  double floor;

  static constexpr Size feedback() { return 1; }
  Size readout() const { return feedback() + most_steps; }
  Size matrix() const { return readout() + most_steps; }
  Size weights() const { return matrix() + n * n; }
};

// One thread's scratch for matrices of one order.
template <class T>
struct Bench {
  explicit Bench(Size n) : packs(n) {}
  const CellKernels<T>& sums = kernels<CellKernels<T>>();
  spd::Packs<T> packs;
  const Size triangle = spd::triangle_size(packs.n), square = packs.n * packs.n;
  Buffer<T> triangles[2] = {packs.allocate(triangle), packs.allocate(triangle)};
  Buffer<T> squares[2] = {packs.allocate(square), packs.allocate(square)};
};

// A function of a pack that remembers its decomposition for the backward pass.
template <class T>
class Spectral {
 public:
  Spectral(const spd::Packs<T>& packs, const spd::Function& function);
  // Both work in place on a triangle.
  void forward(spd::Packs<T>& packs, T* matrix);
  void backward(spd::Packs<T>& packs, T* gradient) const;

 private:
  spd::Function function_;
  Buffer<T> values_, mapped_, vectors_;
};

template <class T>
class Cell {
 public:
  // Without `recording` there is no backward pass, and far less memory.
  Cell(const CellShape& shape, const spd::Packs<T>& packs, Size steps, bool recording);

  T* weights() const { return weights_.data(); }
  const T* gradient() const { return gradient_.data(); }

  // load(t, triangle) writes h[t], for up to the constructor's steps.
  void forward(Bench<T>& bench, Size steps, const std::function<void(Size, T*)>& load, T* output);
  // Fills gradient() from the symmetric gradient by the output, once for each forward pass.
  void backward(Bench<T>& bench, const T* by_output);

 private:
  void matrix_gradient(Bench<T>& bench, const T* by_output);

  CellShape shape_;
  bool recording_;
  Size steps_ = 0;
  Buffer<T> weights_, gradient_, inputs_, history_, pooled_;
  std::vector<Spectral<T>> rectifiers_;
};

}  // namespace poseseek::sru
