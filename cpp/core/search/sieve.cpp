#include "core/search/sieve.hpp"

#include <cmath>
#include <limits>
#include <numeric>
#include <utility>

namespace poseseek {
namespace {

constexpr float kNever = std::numeric_limits<float>::infinity();
// Whether bounding pays is judged a piece at a time. A task's pieces stay in the cache while every
// search goes over them.
constexpr Size kPieceChunks = 126, kTaskPieces = 4;
// Bounds do not pay if more than this share of a piece must still be scanned.
constexpr double kMostScanned = 0.8;
// Besides its slack, a bound lacks about this share of a distance.
constexpr double kUnboundedShare = 0.02;

// Tells when to leave out bounding that has not been paying: for ever longer, until it pays again.
class Backoff {
 public:
  bool skips() { return left_ > 0 && left_--; }
  void report(bool paid) {
    left_ = paid ? 0 : pause_;
    pause_ = paid ? 0 : std::min(4 * pause_ + 3, kLongestPause);
  }

 private:
  static constexpr Size kLongestPause = 32;
  Size pause_ = 0, left_ = 0;
};

// One variant of a search. It bounds every chunk roughly, and then fully those that might win.
class Sieve {
 public:
  Sieve(const Bound& bound, const SievedSearch& search, const Code* codes, Size tiles)
      : bound_(bound),
        search_(search),
        codes_(codes),
        chunks_(tiles * kTileChunks),
        rough_(search.likely < kNever ? bound.rough(codes, tiles, search.likely) : nullptr) {}

  double nanoseconds_per_frame() const {
    return (rough_ ? *rough_ : bound_).nanoseconds_per_frame();
  }

  // For chunks [first, stop).
  void lower(Size first, Size stop, Size piece, Backoff& backoff) const {
    Bound::Pass full(bound_);
    std::optional<Bound::Pass> rough;
    if (rough_) rough.emplace(*rough_);
    std::vector<float> own;
    for (; first < stop; first += piece) {
      own.assign(std::min(piece, stop - first) * kChunkBounds, 0);
      if (!backoff.skips()) {
        bound_piece(first, rough ? &*rough : nullptr, full, own, backoff);
      }
      float* const bounds = search_.bounds + first * kChunkBounds;
      for (std::size_t at = 0; at < own.size(); ++at) bounds[at] = std::min(bounds[at], own[at]);
    }
  }

 private:
  // Where the last match would lie if the shard were all like the piece that has these bounds. That
  // is far below `likely` if earlier shards held only poor matches.
  double own_limit(std::vector<float>& bounds, double piece_chunks) const {
    const double matches = static_cast<double>(search_.most) * piece_chunks / chunks_;
    const double rank = matches * static_cast<double>(bound_.longest()) / kBoundFrames;
    if (!(rank < static_cast<double>(bounds.size()))) return kNever;
    const auto last = bounds.begin() + static_cast<Size>(rank);
    std::ranges::nth_element(bounds, last);
    return (*last + bound_.slack()) * (1 + kUnboundedShare);
  }

  void bound_piece(Size first, Bound::Pass* rough, Bound::Pass& full, std::vector<float>& own,
                   Backoff& backoff) const {
    const auto of_chunk = [&](Size chunk) { return &own[(chunk - first) * kChunkBounds]; };
    double limit = search_.likely;
    const auto ruled_out = [&](Size chunk) {
      return *std::min_element(of_chunk(chunk), of_chunk(chunk) + kChunkBounds) > limit;
    };
    std::vector<Size> chunks(own.size() / kChunkBounds);
    std::iota(chunks.begin(), chunks.end(), first);
    const auto all = static_cast<double>(chunks.size());
    if (rough) {
      rough->run(codes_, chunks, own.data());
      std::erase_if(chunks, ruled_out);
    }
    std::vector<float> tight(chunks.size() * kChunkBounds);
    full.run(codes_, chunks, tight.data());
    for (std::size_t at = 0; at < chunks.size(); ++at)
      std::copy_n(&tight[at * kChunkBounds], kChunkBounds, of_chunk(chunks[at]));
    limit = std::min(limit, own_limit(tight, all));
    std::erase_if(chunks, ruled_out);
    Size scanned = 0;
    for (Size before = first - 1; const Size chunk : chunks)
      scanned += std::min(chunk - std::exchange(before, chunk), bound_.warm_up_chunks() + 1);
    const bool paid = search_.most < 1 || static_cast<double>(scanned) <= kMostScanned * all;
    backoff.report(paid);
    // Equal bounds are scanned in order, which is quicker than from the lowest up.
    if (!paid) std::ranges::fill(own, 0.0f);
  }

  const Bound& bound_;
  const SievedSearch& search_;
  const Code* codes_;
  Size chunks_;
  std::unique_ptr<Bound> rough_;
};

}  // namespace

void lower_bounds(std::span<const SievedSearch> searches, const Code* codes, Size tiles,
                  Execution& execution) {
  if (tiles == 0) return;
  const Size chunks = tiles * kTileChunks;
  std::vector<Sieve> sieves;
  double pace = 0;
  Size warm_up = 1;
  for (const SievedSearch& search : searches) {
    std::fill_n(search.bounds, chunks * kChunkBounds, kNever);
    for (const auto& bound : search.variants) {
      execution.checkpoint();
      pace += sieves.emplace_back(*bound, search, codes, tiles).nanoseconds_per_frame();
      warm_up = std::max(warm_up, bound->warm_up_chunks());
    }
  }
  const Size piece = kPieceChunks * ceil_div(warm_up, 4), stretch = kTaskPieces * piece;
  const Size tasks = ceil_div(chunks, stretch);
  const int workers = execution.workers(tasks, pace * static_cast<double>(tiles * kCodeFrames));
  std::vector backoffs(workers, std::vector<Backoff>(sieves.size()));
  execution.run(tasks, workers, [&](Size task, int worker) {
    for (std::size_t at = 0; at < sieves.size(); ++at) {
      execution.checkpoint();
      sieves[at].lower(task * stretch, std::min(chunks, (task + 1) * stretch), piece,
                       backoffs[worker][at]);
    }
  });
}

}  // namespace poseseek
