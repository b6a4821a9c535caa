// The linear assignment problem, solved by shortest augmenting paths (Jonker and Volgenant).
#pragma once

#include <span>
#include <vector>

#include "core/parallel.hpp"

namespace poseseek {

// Keeps its memory between problems, since a recording poses a small one in every frame.
class Assignment {
 public:
  // Each row's column, no two the same, at the least total cost. `costs` is (rows, columns) and
  // finite, and rows <= columns. The result is valid until the next call.
  std::span<const Size> solve(const float* costs, Size rows, Size columns);

 private:
  Size cheapest_free_column(const float* costs, Size start);

  // -1 where there is none yet.
  std::vector<Size> column_of_, row_of_;
  // A cost less its row's and its column's price is never negative, and is 0 for a chosen pair.
  std::vector<double> row_price_, column_price_;
  // For each column, the cheapest known path to it from the new row, and the last row on that path.
  std::vector<double> path_cost_;
  std::vector<Size> reached_from_;
  // The columns, with those whose cheapest path is final moved to the end.
  std::vector<Size> order_;
};

}  // namespace poseseek
