#include "core/search/calibration.hpp"

#include <cmath>
#include <numeric>

namespace poseseek {
namespace {

// A recording is surveyed on this many excerpts, each a few examples long.
constexpr Size kExcerpts = 4, kExamplesInExcerpt = 3;
// Long excerpts vary less, so fewer are taken if they would add up to more frames than this.
constexpr Size kMostSurveyedFrames = 2048;
// A recording is crowded as far as more than this share of its windows are near: within this
// multiple of the level.
constexpr double kCrowded = 0.3, kNear = 1.07;
// The weights of a shift: for 1 and a Survey's fields, and then for the Differences.
constexpr std::size_t kSurveyWeights = 5, kAllWeights = kSurveyWeights + Differences().size();

}  // namespace

std::vector<std::pair<Size, Size>> excerpts(Size frames, double example_frames) {
  const auto size = static_cast<Size>(std::ceil(kExamplesInExcerpt * example_frames));
  const Size count = std::clamp<Size>(kMostSurveyedFrames / size, 1, kExcerpts);
  if (frames <= count * size) return {{0, frames}};
  std::vector<std::pair<Size, Size>> ranges;
  for (Size at = 0; at < count; ++at) {
    const Size first = (2 * at + 1) * frames / (2 * count) - size / 2;
    ranges.emplace_back(first, first + size);
  }
  return ranges;
}

Calibration::Calibration(double steepness, double level, double ordinary, std::vector<double> shift,
                         Lacking lacking)
    : steepness_(steepness),
      level_(std::max(level, kLeastLevel)),
      ordinary_(ordinary),
      shift_(std::move(shift)),
      lacking_(lacking) {
  if (!(steepness > 0) || (shift_.size() != kSurveyWeights && !uses_differences())) {
    throw std::invalid_argument(
        "a calibration needs a steepness above 0, and a weight for each term");
  }
}

Survey Calibration::survey(Evidence& evidence, std::span<const Joints> clips, double example_frames,
                           Execution& execution) const {
  const DistanceSums sums = evidence.distance_sums(clips, distance(kNear * level_), execution);
  const auto windows = static_cast<double>(sums.windows);
  const double mean = sums.sum / std::max(windows, 1.0);
  const double variance = std::max(sums.squares / std::max(windows, 1.0) - mean * mean, 0.0);
  // The expected distance counts as much as the windows of one example's length.
  const double brevity = example_frames / (windows + example_frames);
  return {(root(mean) * root(mean) - ordinary_) * (1 - brevity),
          std::sqrt(variance) / (1 - lacking_.share),
          std::max(static_cast<double>(sums.near) / (windows + example_frames) - kCrowded, 0.0),
          brevity};
}

bool Calibration::uses_differences() const { return shift_.size() == kAllWeights; }

double Calibration::shifted(const Survey& survey, const Differences& differences) const {
  std::array<double, kAllWeights> terms{1, survey.excess, survey.deviation, survey.crowding,
                                        survey.brevity};
  std::ranges::copy(differences, &terms[kSurveyWeights]);
  return limited(std::inner_product(shift_.begin(), shift_.end(), terms.begin(), 0.0), survey);
}

double Calibration::typical_level(const Survey& survey) const {
  return limited(shift_[1] * survey.excess, survey);
}

double Calibration::limited(double shift, const Survey& survey) const {
  const double ordinary = std::max(ordinary_ + survey.excess, 0.0);
  const double level = level_ + std::clamp(shift, -kMostDrop, kMostRaise);
  return std::max(std::min(level, std::sqrt(kBelowOrdinary * ordinary)), kLeastLevel);
}

double Calibration::root(double distance) const {
  return std::sqrt(std::max(distance - lacking_.distance, 0.0) / (1 - lacking_.share));
}

double Calibration::distance(double root) const {
  return lacking_.distance + (1 - lacking_.share) * (root > 0 ? root * root : 0);
}

double Calibration::probability(double level, double root) const {
  return greatest_probability() / (1 + std::exp(steepness_ * (root - level)));
}

double Calibration::limit(double level, double probability) const {
  const double odds_against = greatest_probability() / probability - 1;
  return odds_against > 0 ? distance(level + std::log(odds_against) / steepness_) : 0;
}

double furthest_probable(std::span<const Calibration> calibrations, double probability) {
  // A match's level may come from the matches of another variant, such as its mirror image.
  double highest = 0, furthest = 0;
  for (const Calibration& each : calibrations)
    highest = std::max(highest, each.level() + kMostRaise);
  for (const Calibration& each : calibrations)
    furthest = std::max(furthest, each.limit(highest, probability));
  return furthest;
}

}  // namespace poseseek
