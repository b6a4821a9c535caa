#include "core/sru/unit.hpp"

namespace poseseek::sru {

using spd::row_offset;
using spd::triangle_size;

template <class T>
Benches<T>::Benches(const Orders& orders)
    : packs(orders.result_order()),
      result(packs.allocate(triangle_size(packs.n))),
      whole(packs.allocate(packs.n * packs.n)) {
  for (int order : {0, 1}) {
    if (!orders.cells[order]) continue;
    outputs[order] = packs.allocate(cells[order].emplace(orders.cells[order]->n).triangle);
  }
}

template <class T>
Unit<T>::Unit(const Orders& orders, const Benches<T>& benches, Steps steps, bool recording)
    : logarithm_(benches.packs, {spd::Kind::log, orders.last().floor}),
      mean_(benches.packs.allocate(benches.packs.n)) {
  for (int order : {0, 1}) {
    if (!orders.cells[order]) continue;
    cells_[order].emplace(*orders.cells[order], benches.cells[order]->packs, steps[order],
                          recording);
  }
  if (orders.joined()) {
    mean_logarithm_.emplace(benches.cells[0]->packs,
                            spd::Function{spd::Kind::log, orders.cells[0]->floor});
  }
}

// [[O2 + m m', m], [m', 1]] for m = vl(O1).
template <class T>
void Unit<T>::join(Benches<T>& benches) {
  Bench<T>& first = *benches.cells[0];
  const Size n = first.triangle, lanes = first.packs.lanes;
  std::copy_n(benches.outputs[0].data(), n * lanes, mean_.data());
  mean_logarithm_->forward(first.packs, mean_.data());
  first.packs.algebra.scale_off_diagonal(mean_.data(), first.packs.n, std::numbers::sqrt2_v<T>);
  std::fill_n(&mean_[n * lanes], lanes, T{1});
  std::fill_n(benches.result.data(), benches.result.size(), T{0});
  for (Size i = 0; i <= n; ++i) {
    T *row = &benches.result[(row_offset(n + 1, i) + i) * lanes], *own = &mean_[i * lanes];
    std::copy_n(benches.outputs[1].data() + (row_offset(n, i) + i) * lanes, (n - i) * lanes, row);
    first.sums.accumulate(row, own, own, n + 1 - i);
  }
}

// The backward pass of join. For the gradient G by the embedding, that by m is 2 G (m, 1).
template <class T>
void Unit<T>::part(Benches<T>& benches) {
  Bench<T>& first = *benches.cells[0];
  const auto& algebra = first.packs.algebra;
  const Size n = first.triangle, lanes = first.packs.lanes;
  for (Size i = 0; i < n; ++i) {
    std::copy_n(&benches.result[(row_offset(n + 1, i) + i) * lanes], (n - i) * lanes,
                &benches.outputs[1][(row_offset(n, i) + i) * lanes]);
  }
  T* by_mean = benches.outputs[0].data();
  algebra.unfold(benches.result.data(), n + 1, benches.whole.data());
  std::fill_n(by_mean, n * lanes, T{0});
  first.sums.project(benches.whole.data(), n, mean_.data(), n + 1, by_mean);
  algebra.add(by_mean, by_mean, n);
  algebra.scale_off_diagonal(by_mean, first.packs.n, std::numbers::sqrt2_v<T> / 2);
  mean_logarithm_->backward(first.packs, by_mean);
}

template <class T>
void Unit<T>::forward(Benches<T>& benches, Steps steps,
                      const std::function<void(int, Size, T*)>& load) {
  for (int order : {0, 1}) {
    if (!cells_[order]) continue;
    cells_[order]->forward(
        *benches.cells[order], steps[order], [&](Size t, T* input) { load(order, t, input); },
        (mean_logarithm_ ? benches.outputs[order] : benches.result).data());
  }
  if (mean_logarithm_) join(benches);
  logarithm_.forward(benches.packs, benches.result.data());
}

template <class T>
void Unit<T>::backward(Benches<T>& benches) {
  logarithm_.backward(benches.packs, benches.result.data());
  if (mean_logarithm_) part(benches);
  for (int order : {0, 1}) {
    if (!cells_[order]) continue;
    cells_[order]->backward(*benches.cells[order],
                            (mean_logarithm_ ? benches.outputs[order] : benches.result).data());
  }
}

template struct Benches<float>;
template struct Benches<double>;
template class Unit<float>;
template class Unit<double>;

}  // namespace poseseek::sru
