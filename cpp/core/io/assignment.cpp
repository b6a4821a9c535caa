#include "core/io/assignment.hpp"

#include <limits>
#include <numeric>
#include <utility>

namespace poseseek {

// Dijkstra's search from the row `start`, which may displace other rows. It updates the prices.
Size Assignment::cheapest_free_column(const float* costs, Size start) {
  const Size columns = std::ssize(row_of_);
  path_cost_.assign(columns, std::numeric_limits<double>::infinity());
  Size pending = columns, column = -1;
  double so_far = 0;
  for (Size row = start; row >= 0; row = row_of_[column]) {
    const double base = so_far - row_price_[row];
    Size best = 0;
    so_far = std::numeric_limits<double>::infinity();
    for (Size place = 0; place < pending; ++place) {
      const Size next = order_[place];
      const double cost = base + costs[row * columns + next] - column_price_[next];
      if (cost < path_cost_[next]) path_cost_[next] = cost, reached_from_[next] = row;
      // Among equals a free column ends the search at once, which keeps a crowd of ties quick.
      if (path_cost_[next] < so_far || (path_cost_[next] == so_far && row_of_[next] < 0))
        so_far = path_cost_[next], best = place;
    }
    column = order_[best];
    std::swap(order_[best], order_[--pending]);
  }
  row_price_[start] += so_far;
  for (Size place = pending + 1; place < columns; ++place) {
    const Size passed = order_[place];
    row_price_[row_of_[passed]] += so_far - path_cost_[passed];
    column_price_[passed] -= so_far - path_cost_[passed];
  }
  return column;
}

std::span<const Size> Assignment::solve(const float* costs, Size rows, Size columns) {
  column_of_.assign(rows, -1);
  row_of_.assign(columns, -1);
  row_price_.assign(rows, 0);
  column_price_.assign(columns, 0);
  reached_from_.resize(columns);
  order_.resize(columns);
  std::iota(order_.begin(), order_.end(), Size{0});
  for (Size start = 0; start < rows; ++start) {
    // Each row on the path takes the next column, and frees its own for the row before it.
    for (Size column = cheapest_free_column(costs, start); column >= 0;) {
      const Size row = row_of_[column] = reached_from_[column];
      std::swap(column_of_[row], column);
    }
  }
  return column_of_;
}

}  // namespace poseseek
