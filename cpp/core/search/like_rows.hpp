// Joins a query's rows into runs that can share a stand-in (code_query.hpp), the most alike first.
#pragma once

#include "core/search/query.hpp"

namespace poseseek {

class LikeRows {
 public:
  // Each row starts as a run of its own.
  explicit LikeRows(const Query<float>& query);

  // Joins the two neighbouring runs that lose least by it. False if none can be joined.
  bool join();
  Size runs() const { return std::ssize(runs_); }
  // Run i is the rows [edges()[i], edges()[i + 1]).
  std::vector<Size> edges() const;
  // About what the stand-ins will take off a bound.
  double loss() const;

 private:
  // A run's loss goes with the sum of the distances between its rows, divided by their number.
  struct Run {
    Size first, count;
    double within, to_next;  // sums of distances
    double loss_with_next;   // what joining the two adds
  };
  void measure(Size run);

  const Query<float>& query_;
  std::vector<Run> runs_;
  double loss_ = 0;
};

}  // namespace poseseek
