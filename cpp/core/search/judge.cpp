#include "core/search/judge.hpp"

#include <cmath>

namespace poseseek {
namespace {

// Sets is_overruled[at] for those of the `chosen` matches that these counter-examples overrule.
void overrule(const Examples& counter_examples, std::span<const Match> matches,
              std::span<const Size> chosen, std::span<const Recording> recordings,
              std::vector<bool>& is_overruled, Execution& execution) {
  // Each match is searched with half its length on either side.
  std::vector<Recording> surroundings;
  std::vector<Size> firsts;
  for (const Size at : chosen) {
    const Window& own = matches[at].window;
    const Joints& joints = recordings[own.recording].joints;
    const Size margin = (own.stop - own.start) / 2, first = std::max<Size>(0, own.start - margin);
    surroundings.push_back(
        {slice(joints, first, std::min(own.stop + margin, frame_count(joints))), 0});
    firsts.push_back(first);
  }
  std::vector<Window> rivals;
  try {
    rivals = Ranking({counter_examples.plan()}, surroundings)
                 .take(std::numeric_limits<Size>::max(), matches[chosen.back()].window.distance,
                       execution);
  } catch (const RecordingOverflow& error) {
    throw RecordingOverflow(matches[chosen[error.recording]].window.recording);
  }
  for (const Window& rival : rivals) {
    const Size at = chosen[rival.recording], first = firsts[rival.recording];
    const Window& own = matches[at].window;
    const Size shared =
        std::min(own.stop, first + rival.stop) - std::max(own.start, first + rival.start);
    const Joints poses = slice(surroundings[rival.recording].joints, rival.start, rival.stop);
    if (rival.distance < own.distance && 2 * shared >= own.stop - own.start &&
        counter_examples.variants[rival.pattern].coverage(poses) > 0) {
      is_overruled[at] = true;
    }
  }
}

}  // namespace

Plan Examples::plan() const {
  Plan made{descriptor, {}};
  for (const Variant& each : variants) made.patterns.push_back(each.pattern());
  return made;
}

void Criteria::check() const {
  const std::size_t sides = 1 + std::ranges::any_of(examples.variants, &Variant::is_mirrored);
  if (calibrations.size() != examples.variants.size() ||
      (!counter_examples.empty() && counter_examples.size() < sides)) {
    throw std::invalid_argument(
        "expected a calibration for each variant, and counter-examples for all");
  }
}

Judge::Judge(Ranking& ranking, std::span<const Recording> recordings, CriteriaAt criteria_at,
             double least_probability)
    : ranking_(ranking),
      recordings_(recordings),
      criteria_at_(std::move(criteria_at)),
      least_probability_(least_probability) {}

std::vector<Match> Judge::take(Size count, double max_distance, Execution& execution) {
  std::vector<Match> passed;
  while (const Size wanted = count - std::ssize(passed)) {
    const std::vector<Window> windows = ranking_.take(wanted, max_distance, execution);
    windows_taken_ += std::ssize(windows);
    std::vector<Match> matches;
    for (const Window& each : windows) {
      const Variant& variant = criteria_for(each.recording).examples.variants.at(each.pattern);
      const Joints poses = slice(recordings_[each.recording].joints, each.start, each.stop);
      if (const double seen = variant.coverage(poses); seen > 0) {
        matches.push_back({each, &variant, seen, 0});
      }
    }
    drop_overruled(matches, execution);
    for (Match& each : matches) {
      execution.checkpoint();
      each.probability = probability(each, execution);
      if (each.probability >= least_probability_) passed.push_back(each);
    }
    if (std::ssize(windows) < wanted) break;
  }
  return passed;
}

double Judge::limit(Size recording, Size example, double probability) const {
  const double level = standings_.at({recording, example}).level;
  const Criteria& criteria = *criteria_.at(recordings_[recording].plan);
  double least = INFINITY;
  for (std::size_t at = 0; at < criteria.calibrations.size(); ++at) {
    if (criteria.examples.variants[at].label() != example) continue;
    least = std::min(least, criteria.calibrations[at].limit(level, probability));
  }
  return least;
}

const Criteria& Judge::criteria_for(Size recording) {
  const Criteria*& known = criteria_[recordings_[recording].plan];
  if (!known) known = &criteria_at_(recording);
  return *known;
}

void Judge::drop_overruled(std::vector<Match>& matches, Execution& execution) {
  std::map<const Examples*, std::vector<Size>> by_counter_examples;
  for (Size at = 0; at < std::ssize(matches); ++at) {
    const auto& sides = criteria_for(matches[at].window.recording).counter_examples;
    if (sides.empty()) continue;
    by_counter_examples[&sides[matches[at].variant->is_mirrored()]].push_back(at);
  }
  std::vector<bool> is_overruled(matches.size());
  for (const auto& [counter_examples, chosen] : by_counter_examples) {
    overrule(*counter_examples, matches, chosen, recordings_, is_overruled, execution);
  }
  std::size_t kept = 0;
  for (std::size_t at = 0; at < matches.size(); ++at) {
    if (!is_overruled[at]) matches[kept++] = matches[at];
  }
  matches.resize(kept);
}

double Judge::probability(const Match& match, Execution& execution) {
  const Window& window = match.window;
  const Calibration& calibration = criteria_for(window.recording).calibrations[window.pattern];
  Standing& standing =
      standings_
          .try_emplace({window.recording, match.variant->label()}, Standing{calibration.level()})
          .first->second;
  if (standing.probability < least_probability_) return standing.probability;
  const double root = calibration.root(window.distance);
  // No shift could make a further match probable, so it is spared the work.
  if (root < calibration.level() + kMostRaise) {
    const double level = own_level(match, calibration, execution);
    standing.level += (level - standing.level) / static_cast<double>(++standing.count);
  }
  standing.probability =
      std::min(standing.probability, calibration.probability(standing.level, root));
  return standing.probability;
}

double Judge::own_level(const Match& match, const Calibration& calibration,
                        Execution& execution) try {
  const auto [distance, recording, start, stop, pattern] = match.window;
  const Joints& joints = recordings_[recording].joints;
  const auto& descriptor = criteria_for(recording).examples.descriptor;
  Evidence& evidence =
      evidence_.try_emplace(match.variant, descriptor, match.variant->pattern()).first->second;
  auto surveyed = surveys_.find({recording, match.variant});
  if (surveyed == surveys_.end()) {
    const double example_frames = std::max(match.variant->usual_frames(), 2.0);
    std::vector<Joints> clips;
    for (const auto& [from, to] : excerpts(frame_count(joints), example_frames)) {
      sampled_.push_back({recording, from, to});
      clips.push_back(slice(joints, from, to));
    }
    const Survey survey = calibration.survey(evidence, clips, example_frames, execution);
    surveyed = surveys_.insert({{recording, match.variant}, survey}).first;
  }
  return calibration.shifted(surveyed->second,
                             calibration.uses_differences()
                                 ? evidence.differences(joints, start, stop, execution)
                                 : Differences{});
} catch (const std::overflow_error&) {
  throw RecordingOverflow(match.window.recording);
}

}  // namespace poseseek
