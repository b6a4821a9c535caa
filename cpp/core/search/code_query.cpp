#include "core/search/code_query.hpp"

#include <cmath>
#include <limits>
#include <utility>

namespace poseseek {
namespace {

constexpr double kTopCode = kMissingCode - 1;
// The weights of the lightest planes are finer than those of the heaviest by up to so many bits.
// They change two bits at a time, since each change takes as long as a group does.
constexpr int kMostFinerBits = 4;
// Sums saturate no sooner than where every code differs by this much.
constexpr double kWidestDifference = 64;
// Paired features are stored in two planes, each of which bounds well in two opposite quadrants.
// A bone that goes further than this into both kinds of quadrant is compared in both planes.
constexpr double kClearlyTilted = 0.35;

// The one of `values` that loses least as a stand-in for all, or NaN if any is. A row loses nothing
// where it lies between its stand-in and the frame, so the best is far from the usual codes.
double stand_in(std::span<const double> values, std::span<const Code> usual) {
  if (values.size() == 1) return values[0];
  double best = std::nan(""), best_gain = -std::numeric_limits<double>::infinity();
  for (const double value : values) {
    if (std::isnan(value)) return value;
    const auto code = static_cast<Code>(value + 0.5);
    int far = 0;
    for (const Code other : usual) far += std::abs((other == kMissingCode ? code : other) - code);
    double gain = far * static_cast<double>(values.size()) / std::max<double>(1, usual.size());
    for (const double other : values) gain -= std::abs(other - code);
    if (gain > best_gain) best = code, best_gain = gain;
  }
  return best;
}

}  // namespace

std::vector<CodeQuery::Target> CodeQuery::targets(const Query<float>& query,
                                                  const Codebook& codebook,
                                                  std::span<const Size> runs) {
  const FeatureScaling<float> scaling = query.scaling();
  const auto value = [&](Size f, Size row) {
    const double scaled = query.block(row, 1).values[f];
    return std::isinf(scaled) ? std::nan("") : scaled / scaling.weight[f] + scaling.centre[f];
  };
  std::vector<Target> all;
  const auto add = [&](Size plane, double weight, double centre, double missing_cost, bool rate,
                       auto value_in) {
    const auto code = [&](double plain) {
      return std::clamp((plain - codebook.low[plane]) / codebook.unit[plane], 0.0, kTopCode);
    };
    const double step = weight * codebook.unit[plane];
    if (rate && std::abs(std::round(code(0)) - code(0)) > 1e-3) {
      throw std::invalid_argument("a codebook must have a code for rest in every rate");
    }
    all.push_back({plane, step, std::round(code(centre)), missing_cost / step, rate, {}});
    for (Size row = 0; row < query.rows(); ++row) all.back().values.push_back(code(value_in(row)));
  };
  for (Size f = 0; f < scaling.features; ++f) {
    if (!codebook.paired) {
      add(scaling.source[f], scaling.weight[f], scaling.centre[f], scaling.missing_cost[f],
          f >= scaling.first_motion && scaling.stillness != 0,
          [&](Size row) { return value(f, row); });
      continue;
    }
    const Size sine = f - 1, cosine = f;
    if (f == 0 || scaling.source[f] % 2 == 0 || scaling.source[sine] != scaling.source[f] - 1)
      continue;
    // Sine and cosine move apart in the quadrants where their signs agree, and together elsewhere.
    const auto side = [&](Size row) {
      const double a = value(sine, row), b = value(cosine, row);
      return std::copysign(std::min(std::abs(a), std::abs(b)), a * b);
    };
    double highest = -1, lowest = 1;
    for (Size row = 0; row < query.rows(); ++row) {
      highest = std::fmax(highest, side(row));
      lowest = std::fmin(lowest, side(row));
    }
    const bool both = highest > kClearlyTilted && lowest < -kClearlyTilted;
    // The rows of a run use the same plane, that of the middle one.
    const auto side_of_run = [&](Size row) {
      const auto after = std::ranges::upper_bound(runs, row);
      return side((after[-1] + after[0]) / 2);
    };
    for (const int sign : {-1, 1}) {
      if (!both && (highest + lowest > 0) != (sign < 0)) continue;
      add(scaling.source[sine] + (sign > 0), std::min(scaling.weight[sine], scaling.weight[cosine]),
          scaling.centre[sine] + sign * scaling.centre[cosine],
          scaling.missing_cost[sine] + scaling.missing_cost[cosine], false, [&](Size row) {
            const bool used = !both || (side_of_run(row) > 0) == (sign < 0);
            return used ? value(sine, row) + sign * value(cosine, row) : std::nan("");
          });
    }
  }
  // Whole groups, from light to heavy. The padding repeats a plane, with no weight.
  Target padding{all.empty() ? 0 : all.front().plane, 0, 0, 0, false, {}};
  padding.values.resize(query.rows());
  all.resize(round_up(std::max<Size>(1, std::ssize(all)), kGroupPlanes), padding);
  std::ranges::stable_sort(all, {}, &Target::step);
  return all;
}

double CodeQuery::add_groups(std::span<Target> targets, Size plane_stride) {
  const double heaviest = std::max(targets.back().step, 1e-30);
  int before = 0;
  for (Size first = 0; first < std::ssize(targets); first += kGroupPlanes) {
    const double lighter = heaviest / std::max(targets[first + kGroupPlanes - 1].step, 1e-30);
    const int finer = std::min(std::ilogb(lighter), kMostFinerBits) / 2 * 2;
    if (first == 0) finest_ = before = finer;
    const double unit = std::ldexp(heaviest / kTopCodeWeight, -finer);
    PlaneGroup& group = groups_.emplace_back();
    group.coarser = std::exchange(before, finer) - finer;
    for (Size p = 0; p < kGroupPlanes; ++p) {
      Target& target = targets[first + p];
      group.offsets[p] = static_cast<std::int32_t>(target.plane * plane_stride);
      group.weights[p] = static_cast<std::uint8_t>(target.step / unit + 1e-6);
      group.centres[p] = static_cast<Code>(target.centre);
      group.missing_costs[p] = static_cast<Code>(std::fmin(target.missing_cost, 255.0));
      target.step = group.weights[p] * unit;
    }
  }
  return heaviest / kTopCodeWeight;
}

// A frame x's bias is half of: sum x - stillness * (sum x - 2 sum min(rest, x) over the rates).
void CodeQuery::add_bias_terms(std::span<const Target> targets, double stillness) {
  for (Size set = 0; set < gaps_.sets(); ++set) {
    std::vector<bool> present(targets.size(), true);
    for (Size gap = gaps_.offsets()[set]; gap < gaps_.offsets()[set + 1]; ++gap)
      present[gaps_.features()[gap]] = false;
    bool rates = false;
    const auto add = [&](double factor, auto value_of) {
      factors_.push_back(static_cast<float>(factor));
      for (std::size_t at = 0; at < targets.size(); ++at) {
        bias_terms_.push_back(present[at] ? static_cast<Code>(value_of(targets[at])) : 0);
        rates |= present[at] && targets[at].rate;
      }
    };
    add(0.5, [](const Target&) { return 255; });
    if (rates) {
      add(-stillness / 2, [](const Target& target) { return target.rate * 255; });
      add(stillness, [](const Target& target) { return target.rate * target.centre; });
    }
    first_term_.push_back(std::ssize(factors_));
  }
  zeros_.resize(factors_.size());
}

CodeQuery::CodeQuery(const Query<float>& query, const Codebook& codebook,
                     std::span<const Size> runs, std::span<const Code> sample) {
  std::vector<Target> wanted = targets(query, codebook, runs);
  const double unit = add_groups(wanted, codebook.plane_stride);
  const double stillness = query.scaling().stillness;
  const Size sampled = std::ssize(sample) / codebook.planes();
  double steps = 0;
  for (std::size_t run = 0; run + 1 < runs.size(); ++run) {
    const Size rows = runs[run + 1] - runs[run];
    double constant = 0;
    for (Size index = 0; index < std::ssize(wanted); ++index) {
      const Target& target = wanted[index];
      const auto own = std::span(target.values).subspan(runs[run], rows);
      const double exact = stand_in(own, sample.subspan(target.plane * sampled, sampled));
      const double code = std::round(exact);
      if (std::isnan(exact)) {
        values_.push_back(0);
        gaps_.leave_out(index);
        continue;
      }
      values_.push_back(static_cast<Code>(code));
      const double still = target.rate * stillness, motion = std::abs(exact - target.centre);
      constant += target.step * (code + still * (motion - target.centre));
      for (const double value : own) {
        slack_ += target.step * ((1 + still) * 0.501 + std::abs(code - value) +
                                 still * (motion - std::abs(value - target.centre)));
        steps += target.step;
      }
    }
    gaps_.end_row();
    // Sums hold half the cost, so that the minima need not be doubled.
    starts_.push_back(static_cast<std::int32_t>(-std::ldexp(constant / unit / 2, finest_)));
    // Shifts lower each sum by less than 2, and the biases pass through float32.
    slack_ += static_cast<double>(rows) * unit * (10 + 0.01 * static_cast<double>(wanted.size()));
  }
  add_bias_terms(wanted, stillness);
  for (const Target& target : wanted) {
    if (target.step > 0)
      planes_.push_back(static_cast<std::int32_t>(target.plane * codebook.plane_stride));
  }
  std::ranges::sort(planes_);
  const double widest = steps * kWidestDifference / unit / 2;
  shift_ = static_cast<int>(std::ceil(std::log2(std::max(1.0, widest / kTopTotal))));
  cost_per_level_ = std::ldexp(2 * unit, shift_);
}

CodeRowsAndBiases CodeQuery::view() const {
  return {groups_.data(),
          std::ssize(groups_),
          {std::ssize(starts_), values_.data(), starts_.data()},
          {std::ssize(zeros_), bias_terms_.data(), zeros_.data()},
          gaps_.of_rows(),
          gaps_.sets(),
          first_term_.data(),
          factors_.data(),
          shift_,
          planes_.data(),
          std::ssize(planes_)};
}

}  // namespace poseseek
