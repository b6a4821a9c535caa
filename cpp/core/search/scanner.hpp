// Scans cells of recordings: from joints to the distances of the windows that end in them.
#pragma once

#include <array>

#include "core/search/cell.hpp"
#include "core/search/descriptor.hpp"

namespace poseseek {

// How recordings of one layout and frame rate are searched.
struct Plan {
  std::shared_ptr<const Descriptor> descriptor;
  std::vector<std::shared_ptr<const Pattern<float>>> patterns;
};

// One thread's working memory. It is reused while the plan stays the same.
class Scanner {
 public:
  // Sets the least distances of closed cells, or fills open ones. The cells follow one another in
  // one recording. `after` is what the next call will read first. If `rough`, closed cells may
  // get lower bounds that are a little short of their least distances.
  void scan(const Plan& plan, Size longest, const Joints& joints, std::span<Cell> cells,
            Lookahead after, Execution& execution, bool rough = false);
  // Gives an open cell the windows within [first, stop), as if the recording began at `first`.
  void rescan(const Plan& plan, const Joints& joints, Size first, Size stop, const Cell& cell,
              Execution& execution);

 private:
  void restart(const Plan& plan, bool with_starts);
  // Keeps track of how often rough costs cannot tell a cell from the best ones so far.
  void note_least(float least);

  const Plan* plan_ = nullptr;
  std::unique_ptr<Describer> describer_;
  std::vector<std::unique_ptr<Scan<float>>> scans_;
  // How far below a distance rough costs may come out, and how much further linear_bounds.hpp did
  // when it was last in use.
  float rough_shortfall_ = 0, loose_shortfall_ = 0;
  std::array<float, 4> best_{};  // rising. The place that a query was cut from takes up to three.
  Size tie_score_ = 0;
};

}  // namespace poseseek
