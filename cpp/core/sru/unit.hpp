// One pack's way through SRU-HOS-NET: both cells, and the embedding that joins their outputs.
#pragma once

#include <array>
#include <optional>

#include "core/sru/cell.hpp"

namespace poseseek::sru {

// The cells of the first and second order. Either may be absent.
struct Orders {
  std::array<std::optional<CellShape>, 2> cells;

  bool joined() const { return cells[0] && cells[1]; }
  // The matrix whose logarithm is the result: the embedding, or else the only cell's output.
  Size result_order() const { return last().n + joined(); }
  const CellShape& last() const { return cells[1] ? *cells[1] : *cells[0]; }
};

// One thread's scratch.
template <class T>
struct Benches {
  explicit Benches(const Orders& orders);
  std::array<std::optional<Bench<T>>, 2> cells;
  spd::Packs<T> packs;                  // of the result's order
  Buffer<T> result, outputs[2], whole;  // triangles, and a square
};

template <class T>
class Unit {
 public:
  using Steps = std::array<Size, 2>;
  Unit(const Orders& orders, const Benches<T>& benches, Steps steps, bool recording);

  Cell<T>& cell(int order) { return *cells_[order]; }

  // load(order, t, triangle) writes the statistic of step t. The logarithm goes to benches.result.
  void forward(Benches<T>& benches, Steps steps, const std::function<void(int, Size, T*)>& load);
  // From the symmetric gradient in benches.result to the cells' gradients.
  void backward(Benches<T>& benches);

 private:
  void join(Benches<T>& benches);
  void part(Benches<T>& benches);

  std::array<std::optional<Cell<T>>, 2> cells_;
  std::optional<Spectral<T>> mean_logarithm_;  // if joined
  Spectral<T> logarithm_;
  Buffer<T> mean_;  // vl of the first cell's output, then a 1
};

}  // namespace poseseek::sru
