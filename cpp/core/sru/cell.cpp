#include "core/sru/cell.hpp"

#include <stdexcept>

namespace poseseek::sru {

template <class T>
Spectral<T>::Spectral(const spd::Packs<T>& packs, const spd::Function& function)
    : function_(function),
      values_(packs.allocate(packs.n + 1)),
      mapped_(packs.allocate(packs.n)),
      vectors_(packs.allocate(packs.n * packs.n)) {}

// ReEig's Cholesky shortcut is left out: it needs every lane above the floor, and the statistics
// of short windows have low rank.
template <class T>
void Spectral<T>::forward(spd::Packs<T>& packs, T* matrix) {
  packs.decompose({matrix, values_.data(), vectors_.data()});
  const spd::Faults faults = packs.map(function_, values_.data(), mapped_.data());
  if (faults.domain | faults.overflow) {
    throw std::domain_error("the network overflowed: its weights are too large or not finite");
  }
  packs.compose(vectors_.data(), mapped_.data(), matrix);
}

// Above a positive floor every slope is finite.
template <class T>
void Spectral<T>::backward(spd::Packs<T>& packs, T* gradient) const {
  packs.pull_back(function_, values_.data(), mapped_.data(), vectors_.data(), gradient);
}

template <class T>
Cell<T>::Cell(const CellShape& shape, const spd::Packs<T>& packs, Size steps, bool recording)
    : shape_(shape), recording_(recording) {
  const Size triangle = spd::triangle_size(shape.n), kept = recording ? steps : 1;
  weights_ = packs.allocate(shape.weights());
  if (recording) gradient_ = packs.allocate(shape.weights());
  inputs_ = packs.allocate(kept * triangle);
  history_ = packs.allocate(steps * triangle);
  pooled_ = packs.allocate(triangle);
  for (Size t = 0; t < kept; ++t) {
    rectifiers_.emplace_back(packs, spd::Function{spd::Kind::identity, shape.floor});
  }
}

template <class T>
void Cell<T>::forward(Bench<T>& bench, Size steps, const std::function<void(Size, T*)>& load,
                      T* output) {
  const Size lanes = bench.packs.lanes, pitch = bench.triangle * lanes;
  const auto add = [&](T* target, const T* source, Size weight) {
    bench.sums.accumulate(target, source, &weights_[weight * lanes], bench.triangle);
  };
  steps_ = steps;
  std::fill_n(pooled_.data(), pitch, T{0});
  for (Size t = 0; t < steps; ++t) {
    const Size slot = recording_ ? t : 0;
    T *input = &inputs_[slot * pitch], *state = &history_[t * pitch];
    load(t, input);
    std::fill_n(state, pitch, T{0});
    add(state, input, 0);
    for (Size k = 0; k < t; ++k) add(state, state - (k + 1) * pitch, shape_.feedback() + k);
    rectifiers_[slot].forward(bench.packs, state);
    add(pooled_.data(), state, shape_.readout() + t);
  }
  bench.packs.congruence(&weights_[shape_.matrix() * lanes], false, pooled_.data(), output);
}

// 2 G W O, for the gradient G by the output W O W'.
template <class T>
void Cell<T>::matrix_gradient(Bench<T>& bench, const T* by_output) {
  const Size n = shape_.n, lanes = bench.packs.lanes, row = n * lanes;
  T *full = bench.squares[0].data(), *half = bench.squares[1].data();
  T* result = &gradient_[shape_.matrix() * lanes];
  bench.packs.algebra.unfold(pooled_.data(), n, full);
  std::fill_n(half, n * row, T{0});
  for (Size i = 0; i < n; ++i) {
    bench.sums.project(&weights_[shape_.matrix() * lanes], n, full + i * row, n, half + i * row);
  }
  bench.packs.algebra.unfold(by_output, n, full);
  for (Size i = 0; i < n; ++i) bench.sums.project(half, n, full + i * row, n, result + i * row);
  bench.packs.algebra.add(result, result, n * n);
}

template <class T>
void Cell<T>::backward(Bench<T>& bench, const T* by_output) {
  auto& packs = bench.packs;
  const Size lanes = packs.lanes, triangle = bench.triangle, pitch = triangle * lanes;
  T *by_pooled = bench.triangles[0].data(), *adjoint = bench.triangles[1].data();
  std::fill_n(gradient_.data(), gradient_.size(), T{0});
  matrix_gradient(bench, by_output);
  packs.congruence(&weights_[shape_.matrix() * lanes], true, by_output, by_pooled);

  // With its off-diagonal entries doubled, a triangle gives the whole matrices' inner product.
  T* doubled = bench.squares[0].data();
  const auto prepare = [&](const T* source) {
    std::copy_n(source, pitch, doubled);
    packs.algebra.scale_off_diagonal(doubled, shape_.n, 2);
  };
  const auto credit = [&](Size weight, const T* terms, Size count) {
    bench.sums.project(terms, count, doubled, triangle, &gradient_[weight * lanes]);
  };
  const auto add = [&](const T* source, Size weight) {
    bench.sums.accumulate(adjoint, source, &weights_[weight * lanes], triangle);
  };
  prepare(by_pooled);
  credit(shape_.readout(), history_.data(), steps_);
  // Once h[t] has been used, the gradient by that step's sum takes its place.
  for (Size t = steps_ - 1; t >= 0; --t) {
    T* input = &inputs_[t * pitch];
    std::fill_n(adjoint, pitch, T{0});
    add(by_pooled, shape_.readout() + t);
    for (Size k = 0; t + 1 + k < steps_; ++k) add(input + (k + 1) * pitch, shape_.feedback() + k);
    rectifiers_[t].backward(packs, adjoint);
    prepare(adjoint);
    credit(0, input, 1);
    for (Size k = 0; k < t; ++k) credit(shape_.feedback() + k, &history_[(t - 1 - k) * pitch], 1);
    std::copy_n(adjoint, pitch, input);
  }
}

template class Spectral<float>;
template class Spectral<double>;
template class Cell<float>;
template class Cell<double>;

}  // namespace poseseek::sru
