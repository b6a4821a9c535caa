// Turns one example's distances into probabilities.
//
// It works on the square roots of distances. A level is the root at which a match is the gesture
// half the time, and a match's log-odds are proportional to how far its root lies below the level.
// Python's retrieval/threshold.py has the fitted weights, and gives each example its own level.
#pragma once

#include "core/search/evidence.hpp"

namespace poseseek {

// A match's recording and frames move a level by at most these. So nothing beyond a known distance
// can be probable, and an index need not read it.
inline constexpr double kMostRaise = 0.05, kMostDrop = 0.08;
// A threshold stays below this share of the distance of an ordinary place, or of standing still.
inline constexpr double kBelowOrdinary = 0.9;
// A copy is probable, however little the example moves.
inline constexpr double kLeastLevel = 0.15;

// An example's distances to the windows of a recording.
struct Survey {
  double excess;  // of their mean over the expected one
  double deviation;
  // A low mean says that unrelated movement comes near, unless the recording is full of the gesture
  // or is hardly longer than it. These two, from 0 to 1, tell those cases.
  double crowding, brevity;
};

// The clips that are surveyed for a recording: all of a short one, or evenly spread excerpts.
// Each is a first frame and a stop.
std::vector<std::pair<Size, Size>> excerpts(Size frames, double example_frames);

class Calibration {
 public:
  // `ordinary` is the distance that is expected of an ordinary place. `shift` has the weights of 1,
  // of a Survey's fields and, where they help, of a match's Differences. Their sum moves the level.
  Calibration(double steepness, double level, double ordinary, std::vector<double> shift,
              Lacking lacking);

  double level() const { return level_; }
  double ordinary() const { return ordinary_; }

  // `example_frames` are at the clips' rate.
  Survey survey(Evidence& evidence, std::span<const Joints> clips, double example_frames,
                Execution& execution) const;
  bool uses_differences() const;
  // The level for one match. Its differences are read only if they are used.
  double shifted(const Survey& survey, const Differences& differences) const;
  // The level if all but the survey's excess is as it typically is.
  double typical_level(const Survey& survey) const;

  // Of a distance without what the recording's skeleton adds by lacking joints.
  double root(double distance) const;
  // The inverse of `root`.
  double distance(double root) const;
  double probability(double level, double root) const;
  // The largest distance that has this probability; 0 if none has.
  double limit(double level, double probability) const;

 private:
  // The level after as much of a shift as is allowed.
  double limited(double shift, const Survey& survey) const;
  // A skeleton that lacks most of what the example shows cannot tell that it occurs.
  double greatest_probability() const { return 1 - lacking_.share * lacking_.share; }

  double steepness_;  // log-odds for each unit of a root
  double level_, ordinary_;
  std::vector<double> shift_;
  Lacking lacking_;
};

// No match of variants with these calibrations has the probability beyond this distance.
double furthest_probable(std::span<const Calibration> calibrations, double probability);

}  // namespace poseseek
