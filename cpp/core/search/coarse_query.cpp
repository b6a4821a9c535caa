#include "core/search/coarse_query.hpp"

#include <cmath>
#include <functional>
#include <utility>

#include "core/dispatch.hpp"

namespace poseseek {
namespace {

// The quantiser blurs more than rows of this many pooled frames do.
constexpr double kRowFrames = 1.5;
constexpr Size kFewestRows = 6;
// A row's cost saturates at this distance. With few subspaces the top is higher, so that none
// saturates below twice its share.
constexpr double kTopDistance = 1, kTopShares = 2;
constexpr double kReach = 0.7;  // of the top
// Subspaces count as steady while they hold no more than this share of how the query changes.
constexpr double kSteadyShare = 0.12;

// The frames in a window at the query's own pace.
double usual_frames(const Pattern<float>& pattern, const RowPlacements<float>& placements) {
  if (placements.steps.empty())
    return std::sqrt(static_cast<double>(pattern.shortest() * pattern.longest()));
  double frames = 1;
  for (const StepRange<float>& step : placements.steps) frames += static_cast<double>(step.usual);
  return frames;
}

}  // namespace

std::shared_ptr<CoarseQuery> CoarseQuery::of(const Pattern<float>& pattern,
                                             const CoarseLayout& layout) {
  layout.codebook().check(pattern.query().raw_features());
#ifdef __x86_64__
  if (!__builtin_cpu_supports("ssse3")) return nullptr;
#endif
  if (pattern.longest() > layout.section_frames()) return nullptr;
  const RowPlacements<float> placements = pattern.placements();
  if (placements.empty()) return nullptr;
  std::shared_ptr<CoarseQuery> query(new CoarseQuery(pattern, placements, layout));
  const auto too_long = [](const StepRange<Level>& step) { return step.most > kLongestCoarseStep; };
  return std::ranges::any_of(query->steps_, too_long) ? nullptr : query;
}

CoarseQuery::CoarseQuery(const Pattern<float>& pattern, const RowPlacements<float>& placements,
                         const CoarseLayout& layout)
    : layout_(layout),
      shortest_(pattern.shortest()),
      longest_(pattern.longest()),
      fine_rows_(pattern.query().rows()),
      mean_factor_(pattern.query().mean_factor()),
      least_distance_(pattern.query().least_distance()) {
  const Size pooled = std::lround(usual_frames(pattern, placements) / layout.pool() / kRowFrames);
  rows_ = std::min(fine_rows_, std::clamp(pooled, kFewestRows, kMostCoarseRows));
  add_features(pattern.query());
  find_steady_subspaces();
  add_absence(pattern.query().scaling());
  if (placements.steps.empty()) {
    add_slopes(placements.frames_to_end);
  } else {
    add_steps(placements.steps);
  }
}

double CoarseQuery::reach() const {
  return least_distance_ + kReach * 255 * cost_per_level_ * mean_factor_ *
                               static_cast<double>(fine_rows_) / ceil_div(fine_rows_, rows_);
}

void CoarseQuery::add_features(const Query<float>& query) {
  const FeatureScaling<float> scaling = query.scaling();
  const Codebook& codebook = layout_.codebook();
  std::vector<Size> homes;  // for each feature, its place among subspaces_
  for (Size f = 0; f < scaling.features; ++f) {
    const Size number = scaling.source[f] / layout_.subspace_planes();
    if (subspaces_.empty() || subspaces_.back().number != number)
      subspaces_.push_back({number, {}});
    homes.push_back(std::ssize(subspaces_) - 1);
  }
  const double top = kTopDistance * std::max(1.0, kTopShares * kSummedTables / subspaces_.size());
  cost_per_level_ = top / 255 / mean_factor_ * ceil_div(fine_rows_, rows_) / fine_rows_;
  subspaces_.resize(round_up(std::ssize(subspaces_), kSummedTables),
                    {subspaces_.back().number, {}});
  for (Size subspace = 0; subspace < std::ssize(subspaces_); ++subspace) {
    // Like rows round their entries differently, so that the errors cancel.
    for (Size row = 0; row < rows_; ++row)
      terms_.push_back({{}, {}, 0.125f + 0.25f * static_cast<float>((row + subspace) % 4)});
  }
  for (Size f = 0; f < scaling.features; ++f) {
    const Size source = scaling.source[f], slot = source % layout_.subspace_planes();
    // Paired planes hold a - b and a + b.
    const Size first = codebook.paired ? source / 2 * 2 : source, second = first + codebook.paired;
    const float own = !codebook.paired ? 1 : source == first ? 0.5f : -0.5f;
    const float other = codebook.paired ? 0.5f : 0, weight = scaling.weight[f];
    const float low = own * codebook.low[first] + other * codebook.low[second];
    const float stillness = f < scaling.first_motion ? 0 : scaling.stillness;
    subspaces_[homes[f]].features[slot] = {
        {first, second},
        {own * codebook.unit[first] * weight, other * codebook.unit[second] * weight},
        (low - scaling.centre[f]) * weight,
        scaling.missing_cost[f],
        stillness};
    for (Size row = 0; row < rows_; ++row) {
      float sum = 0, count = 0;
      for (Size fine = first_row(row); fine < first_row(row + 1); ++fine) {
        if (const float value = query.block(fine, 1).values[f]; !std::isinf(value))
          sum += value, ++count;
      }
      CoarseTerm& term = terms_[homes[f] * rows_ + row];
      term.values[slot] = sum / std::max(count, 1.0f);
      term.factors[slot] = static_cast<float>(count / cost_per_level_);
      term.constant += term.factors[slot] * stillness * std::abs(term.values[slot]);
    }
  }
}

void CoarseQuery::find_steady_subspaces() {
  std::vector<std::pair<double, Size>> changes;  // how much each one changes, and its place
  double all = 0;
  for (Size subspace = 0; subspace < std::ssize(subspaces_); ++subspace) {
    const auto terms = std::span(terms_).subspan(subspace * rows_, rows_);
    double change = 0;
    for (Size slot = 0; slot < kMostSubspacePlanes; ++slot) {
      double sum = 0, weight = 1e-30;
      for (const CoarseTerm& term : terms)
        sum += term.factors[slot] * term.values[slot], weight += term.factors[slot];
      for (const CoarseTerm& term : terms)
        change += term.factors[slot] * std::abs(term.values[slot] - sum / weight);
    }
    changes.emplace_back(change, subspace);
    all += change;
  }
  std::ranges::sort(changes, std::greater{});
  double lost = 0;
  for (first_steady_ = std::ssize(changes); first_steady_ > kSummedTables;
       first_steady_ -= kSummedTables) {
    for (Size at = 1; at <= kSummedTables; ++at) lost += changes[first_steady_ - at].first;
    if (lost > kSteadyShare * all) break;
  }
  const std::vector subspaces = std::exchange(subspaces_, {});
  const std::vector terms = std::exchange(terms_, {});
  for (const auto& [change, place] : changes) {
    subspaces_.push_back(subspaces[place]);
    terms_.insert(terms_.end(), terms.begin() + place * rows_, terms.begin() + (place + 1) * rows_);
  }
}

void CoarseQuery::add_absence(const FeatureScaling<float>& scaling) {
  double all = 0, most = 0;
  for (const CoarseSubspace& subspace : subspaces_) {
    double own = 0;
    for (const CoarseFeature& feature : subspace.features) own += feature.missing_cost;
    all += own;
    most = std::max(most, own);
  }
  if (!(all > 0)) return;
  const double unit = std::max(all / 255, most / kTopEntry);
  const double fine_rows = static_cast<double>(fine_rows_) / rows_;
  missing_factor_ = static_cast<float>(1 / unit);
  // What a row lacks is not missed in a frame. One count of gaps serves all rows here, so it
  // tolerates as much as the row that lacks most does.
  double tolerated = 0;
  for (Size set = 0; set < scaling.biases; ++set) {
    double own = scaling.tolerated[set];
    for (Size gap = scaling.gap_offsets[set]; gap < scaling.gap_offsets[set + 1]; ++gap)
      own += scaling.missing_cost[scaling.gap_features[gap]];
    tolerated = std::max(tolerated, own);
  }
  tolerated_ = static_cast<Level>(std::min(tolerated / unit, 255.0));
  absence_ = static_cast<Level>(
      std::clamp(scaling.absence * unit * fine_rows / cost_per_level_ + 0.5, 0.0, 255.0));
}

void CoarseQuery::add_steps(std::span<const StepRange<float>> steps) {
  const auto pool = static_cast<double>(layout_.pool());
  // The pooled frames from the middle of one pooled row to that of the next.
  const auto pooled = [&](Size StepRange<float>::* kind) {
    std::vector<double> times{0};
    for (const StepRange<float>& step : steps) times.push_back(times.back() + step.*kind);
    const auto middle = [&](Size row) {
      return std::lround((times[first_row(row)] + times[first_row(row + 1) - 1]) / 2 / pool - 0.01);
    };
    std::vector<Size> result;
    for (Size row = 1; row < rows_; ++row) result.push_back(middle(row) - middle(row - 1));
    return result;
  };
  const auto least = pooled(&StepRange<float>::least), usual = pooled(&StepRange<float>::usual),
             most = pooled(&StepRange<float>::most);
  for (Size row = 0; row + 1 < rows_; ++row) {
    const Size longest = std::max(most[row], usual[row]);
    const auto level = [&](double penalty) {
      const double top = kTopCoarsePenalty / static_cast<double>(longest + 1);
      return static_cast<Level>(std::min(penalty * pool / cost_per_level_ + 0.5, top));
    };
    steps_.push_back({std::min(least[row], usual[row]), usual[row], longest,
                      level(steps[0].shorter_penalty), level(steps[0].longer_penalty)});
  }
}

void CoarseQuery::add_slopes(std::span<const Size> frames_to_end) {
  std::vector<std::vector<Size>> slopes;
  for (; !frames_to_end.empty(); frames_to_end = frames_to_end.subspan(fine_rows_)) {
    const auto middle = [&](Size row) {
      return static_cast<double>(frames_to_end[first_row(row)] +
                                 frames_to_end[first_row(row + 1) - 1]) /
             2;
    };
    std::vector<Size>& slope = slopes.emplace_back();
    for (Size row = 0; row < rows_; ++row)
      slope.push_back(std::lround((middle(row) - middle(rows_ - 1)) / layout_.pool()));
  }
  std::ranges::sort(slopes);
  slopes.erase(std::unique(slopes.begin(), slopes.end()), slopes.end());
  for (const std::vector<Size>& slope : slopes)
    frames_to_end_.insert(frames_to_end_.end(), slope.begin(), slope.end());
}

CoarseQuery::Pass::Pass(const CoarseQuery& query, const std::uint8_t* previous)
    : query_(query),
      kernels_(kernels<CoarseKernels>()),
      centroids_(query.layout_.codebook().planes() * kCentroids),
      tables_((query.rows_ + 1) * std::ssize(query.subspaces_) * kCentroids),
      names_(std::ssize(query.subspaces_) * kCoarseTileFrames / 2),
      tails_(std::ssize(query.steps_) * kPhases * padded<Level>(1)) {
  const Size rows = query.rows_;
  const Size back = query.steps_.empty() ? std::ranges::max(query.frames_to_end_) : 0;
  const Size margin = padded<Level>(ceil_div(back, kPhases)), stride = margin + kColumns;
  costs_ = Buffer<Level>((rows + 1) * kPhases * stride);
  view_ = {costs_.data() + margin, rows, stride, margin};
  for (Size at = 0; at < std::ssize(query.frames_to_end_); ++at) {
    for (Size phase = 0; phase < kPhases; ++phase) {
      const Size frame = phase - query.frames_to_end_[at], columns = ceil_div(-frame, kPhases);
      offsets_.push_back((at % rows * kPhases + frame + columns * kPhases) * stride - columns);
    }
  }
  // Frames before the first cost as much as any can.
  std::fill_n(costs_.data(), costs_.size(), kTopCoarseCost);
  for (Size row = 0, size = kPhases * padded<Level>(1); row < std::ssize(query.steps_); ++row)
    std::fill_n(&tails_[row * size], size, static_cast<Level>((row + 1) * kTopCoarseCost));
  const Size tile_frames = query.layout_.pool() * kCoarseTileFrames;
  if (previous) scan(previous, kSectionTiles - ceil_div(query.longest_, tile_frames));
}

void CoarseQuery::Pass::scan(const std::uint8_t* section, Size first_tile) {
  const CoarseQuery& query = query_;
  const CoarseLayout& layout = query.layout_;
  const CoarseRows rows{query.rows_,
                        layout.codebook().planes(),
                        query.first_steady_,
                        std::ssize(query.subspaces_),
                        query.subspaces_.data(),
                        query.terms_.data(),
                        query.missing_factor_,
                        query.tolerated_,
                        query.absence_};
  const bool gaps = kernels_.fill_tables(rows, section, centroids_.data(), tables_.data());
  for (Size tile = first_tile; tile < kSectionTiles; ++tile) {
    // After the last tile comes the next section, if any; fetching from beyond does no harm.
    const std::uint8_t* const next = section + layout.tile_offset(tile + 1);
    kernels_.costs(rows, tables_.data(), gaps, section + layout.tile_offset(tile), next,
                   names_.data(), view_);
    Level* const least = &least_[tile * kColumns];
    if (query.steps_.empty()) {
      kernels_.least_slope(view_, offsets_.data(), std::ssize(query.frames_to_end_) / query.rows_,
                           least);
    } else {
      kernels_.best_paths(view_, query.steps_.data(), tails_.data(), least);
    }
  }
}

void CoarseQuery::Pass::lower(const std::uint8_t* section, float* estimates) {
  scan(section, 0);
  const auto factor = static_cast<float>(query_.cost_per_level_ * query_.mean_factor_);
  const auto least = static_cast<float>(query_.least_distance_);
  const Size column_frames = kPhases * query_.layout_.pool();
  const Size chunks = query_.layout_.section_frames() / kChunkFrames;
  // A column's frames are a power of two, as a chunk's are.
  const int spread = std::max(0, std::ilogb(static_cast<double>(column_frames) / kChunkFrames));
  Level* const totals = least_.data();
  for (Size count = least_.size() / 2; count >= chunks; count /= 2) {
    Level halved[kSectionTiles * kColumns / 2];
    for (Size at = 0; at < count; ++at) halved[at] = std::min(totals[2 * at], totals[2 * at + 1]);
    std::copy_n(halved, count, totals);
  }
  for (Size chunk = 0; chunk < chunks; ++chunk)
    estimates[chunk] = std::min(estimates[chunk], totals[chunk >> spread] * factor + least);
}

}  // namespace poseseek
