#include "core/search/elastic.hpp"

#include <cmath>
#include <limits>

#include "core/dispatch.hpp"

namespace poseseek {
namespace {

// Costs are made a few rows at a time and used at once, from the first-level cache.
constexpr Size kBandRows = 20;
// Elapsed frames are counted in T, which is exact up to here.
constexpr Size kLongestWindow = 1 << 24;

template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();

template <class T>
class ElasticScan final : public Scan<T> {
 public:
  explicit ElasticScan(const Elastic<T>& elastic);

  void restart(bool with_starts) override;
  std::span<const WindowRow<T>> advance(const RawTile<T>& raw, Lookahead& lookahead) override {
    return advance(raw, lookahead, kTileFrames);
  }
  // Paths may begin only in the tile's first `starts` columns.
  std::span<const WindowRow<T>> advance(const RawTile<T>& raw, Lookahead& lookahead, Size starts);

  // In the latest tile.
  PathRow<T> paths(Size row) const {
    return {totals_.row(row), with_starts_ ? elapsed_.row(row) : nullptr};
  }

 private:
  const WindowKernels<T>& kernels_;
  const Elastic<T>& elastic_;
  Size rows_, last_count_ = 0;
  bool with_starts_ = false;
  CostTile<T> tile_;
  Tile<T> totals_, elapsed_, distances_;
  WindowRow<T> window_;
};

template <class T>
ElasticScan<T>::ElasticScan(const Elastic<T>& elastic)
    : kernels_(kernels<WindowKernels<T>>()),
      elastic_(elastic),
      rows_(elastic.query().rows()),
      tile_(elastic.query(), false),
      totals_(rows_, std::ranges::max(elastic.steps(), {}, &StepRange<T>::most).most),
      elapsed_(rows_, totals_.margin()),
      distances_(1),
      window_{distances_.row(), elapsed_.row(rows_ - 1), 0} {
  restart(false);
}

template <class T>
void ElasticScan<T>::restart(bool with_starts) {
  with_starts_ = with_starts;
  for (Size row = 0; row < rows_; ++row) {
    std::fill_n(totals_.row(row) - totals_.margin(), totals_.margin(), kInfinity<T>);
  }
  last_count_ = 0;
}

template <class T>
std::span<const WindowRow<T>> ElasticScan<T>::advance(const RawTile<T>& raw, Lookahead& lookahead,
                                                      Size starts) {
  tile_.load(raw, lookahead, this->rough());
  for (Size first = 0; first < rows_; first += kBandRows) {
    const Size rows = std::min(kBandRows, rows_ - first);
    for (const Tile<T>* kept : {&totals_, &elapsed_}) {
      if (kept == &elapsed_ && !with_starts_) continue;
      kernels_.keep_columns(kept->row(first), kept->stride(), rows, last_count_, kept->margin());
    }
    tile_.costs(first, rows, totals_.row(first), totals_.stride(), lookahead);
    if (first == 0) std::fill(totals_.row() + starts, totals_.row() + kTileFrames, kInfinity<T>);
    const Size before = std::max<Size>(first - 1, 0);
    kernels_.extend_paths(paths(before), totals_.stride(), elastic_.steps().data() + before,
                          first + rows - 1 - before, raw.count);
  }
  last_count_ = raw.count;
  kernels_.multiply(totals_.row(rows_ - 1), elastic_.query().mean_factor(), raw.count,
                    distances_.row());
  return {&window_, 1};
}

}  // namespace

template <class T>
Elastic<T>::Elastic(Query<T> query, std::span<const double> times, Size shortest, Size longest,
                    double penalty)
    : Pattern<T>(std::move(query)), shortest_(shortest), longest_(longest) {
  const Size rows = this->query().rows();
  if (rows < 2 || std::ssize(times) != rows || times.front() != 0 || !(times.back() > 0) ||
      !std::ranges::is_sorted(times) || shortest < 2 || longest < shortest ||
      longest > kLongestWindow || !(penalty >= 0)) {
    throw std::invalid_argument(
        "elastic matching needs at least 2 rows at rising times, window lengths from 2 to " +
        std::to_string(kLongestWindow) + " frames, and a penalty of at least 0");
  }
  const double span = std::clamp(std::round(times.back()), static_cast<double>(shortest - 1),
                                 static_cast<double>(longest - 1));
  // Scaling the rounded usual times keeps least <= usual <= most in every row.
  const auto step = [&](Size row, double whole) {
    const auto time = [&](Size at) {
      return std::llround(std::round(times[at] * span / times.back()) * whole / span);
    };
    return static_cast<Size>(time(row) - time(row - 1));
  };
  const double per_frame = penalty / (this->query().mean_factor() * span);
  for (Size row = 1; row < rows; ++row) {
    steps_.push_back({step(row, static_cast<double>(shortest - 1)), step(row, span),
                      step(row, static_cast<double>(longest - 1)), static_cast<T>(2 * per_frame),
                      static_cast<T>(per_frame)});
  }
}

template <class T>
std::unique_ptr<Scan<T>> Elastic<T>::scan() const {
  return std::make_unique<ElasticScan<T>>(*this);
}

template <class T>
Alignment<T> Elastic<T>::align(const Frames<T>& window, const T* bridge_costs) const {
  const Size rows = this->query().rows(), frames = window.count;
  if (frames < shortest_ || frames > longest_) {
    throw std::invalid_argument("a window of " + std::to_string(frames) +
                                " frames is outside the speed limits, which allow " +
                                std::to_string(shortest_) + " to " + std::to_string(longest_));
  }
  ElasticScan<T> scan(*this);
  std::vector<T> totals(rows * frames);
  for_raw_tiles(window, bridge_costs, [&](Size frame, const RawTile<T>& raw) {
    Lookahead none;
    scan.advance(raw, none, frame == 0 ? 1 : 0);
    for (Size row = 0; row < rows; ++row) {
      std::copy_n(scan.paths(row).total, raw.count, &totals[row * frames + frame]);
    }
  });
  std::vector<Size> path(rows, frames - 1);
  for (Size row = rows - 1; row > 0; --row) {
    const StepRange<T>& range = steps_[row - 1];
    const auto total = [&](Size step) {
      if (step > path[row]) return std::numeric_limits<T>::infinity();
      return totals[(row - 1) * frames + path[row] - step] + range.penalty(step);
    };
    Size best = range.usual;
    for (Size step = range.least; step <= range.most; ++step) {
      if (total(step) < total(best)) best = step;
    }
    path[row - 1] = std::max<Size>(0, path[row] - best);
  }
  return {std::move(path), totals.back() * this->query().mean_factor()};
}

template class Elastic<float>;
template class Elastic<double>;

}  // namespace poseseek
