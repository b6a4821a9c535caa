// Turns a ranking's windows into matches with probabilities. It drops the windows that show nobody,
// those that a counter-example overrules, and those that are not probable enough.
//
// A probability follows from nothing but the criteria and the match's own recording. A match's own
// level (calibration.hpp) is its example's, shifted by how far that example is from the recording's
// ordinary places, and by where the match differs from it. The match is judged by the mean of the
// levels of itself and its example's nearer matches in that recording, and is never more probable
// than those. So an example has one threshold in each recording.
#pragma once

#include "core/search/calibration.hpp"
#include "core/search/ranking.hpp"
#include "core/search/variant.hpp"

namespace poseseek {

// Some examples, made ready for recordings of one setup.
struct Examples {
  std::shared_ptr<const Descriptor> descriptor;
  std::vector<Variant> variants;

  Plan plan() const;
};

// What the windows of one of a ranking's plans are judged by.
struct Criteria {
  Examples examples;                      // with a variant for each of the plan's patterns
  std::vector<Calibration> calibrations;  // one for each variant
  // Empty, or those for plain matches and then, if there can be any, those for mirrored ones.
  std::vector<Examples> counter_examples;

  // Throws std::invalid_argument unless the lists fit one another.
  void check() const;
};

struct Match {
  Window window;
  const Variant* variant;  // it belongs to the criteria
  double coverage, probability;
};

class Judge {
 public:
  // It is asked once for each plan that has a match. The criteria must outlive the judge.
  using CriteriaAt = std::function<const Criteria&(Size recording)>;

  // `recordings` are the ranking's. Both must outlive the judge.
  Judge(Ranking& ranking, std::span<const Recording> recordings, CriteriaAt criteria_at,
        double least_probability);

  // The next `count` matches, or fewer if no more have a distance of at most `max_distance`.
  std::vector<Match> take(Size count, double max_distance, Execution& execution);
  // The distance that has this probability, by the matches so far of an example in a recording.
  // There must have been one.
  double limit(Size recording, Size example, double probability) const;

  // With those that were dropped.
  Size windows_taken() const { return windows_taken_; }
  // The frames that were surveyed, as (recording, first, stop).
  const std::vector<std::array<Size, 3>>& sampled() const { return sampled_; }

 private:
  // What the matches so far say about one example in one recording.
  struct Standing {
    double level, probability = 1;
    Size count = 0;
  };

  const Criteria& criteria_for(Size recording);
  void drop_overruled(std::vector<Match>& matches, Execution& execution);
  double probability(const Match& match, Execution& execution);
  double own_level(const Match& match, const Calibration& calibration, Execution& execution);

  Ranking& ranking_;
  std::span<const Recording> recordings_;
  CriteriaAt criteria_at_;
  double least_probability_;
  std::map<Size, const Criteria*> criteria_;  // by plan
  std::map<const Variant*, Evidence> evidence_;
  std::map<std::pair<Size, const Variant*>, Survey> surveys_;  // by recording and variant
  std::map<std::pair<Size, Size>, Standing> standings_;        // by recording and example
  std::vector<std::array<Size, 3>> sampled_;
  Size windows_taken_ = 0;
};

}  // namespace poseseek
