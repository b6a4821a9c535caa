#include "core/pairs/nearest.hpp"

#include <numeric>
#include <stdexcept>

#include "core/byte_kernels.hpp"

namespace poseseek {
namespace {

// Above every distance. The padding of the last page is further still, so it is never near.
constexpr std::int32_t kNoLimit = 1 << 24, kPadding = 1 << 26;
// The queries that meet a page while it is in the cache.
constexpr Size kTaskQueries = 120;

std::int32_t square(const std::uint8_t* fingerprint) {
  return std::inner_product(fingerprint, fingerprint + kFingerprintBytes, fingerprint, 0);
}

std::vector<FingerprintPage> pages_of(const Fingerprints& windows) {
  const Size count = std::ssize(windows.starts);
  std::vector<FingerprintPage> pages(ceil_div(count, kPageWindows));
  if (!pages.empty()) std::ranges::fill(pages.back().squares, kPadding);
  for (Size window = 0; window < count; ++window) {
    const std::uint8_t* const fingerprint = &windows.bytes[window * kFingerprintBytes];
    FingerprintPage& page = pages[window / kPageWindows];
    const Size lane = window % kPageWindows;
    page.squares[lane] = square(fingerprint);
    for (Size byte = 0; byte < kFingerprintBytes; byte += 4) {
      std::copy_n(fingerprint + byte, 4, page.bytes + byte * kPageWindows + 4 * lane);
    }
  }
  return pages;
}

struct Neighbour {
  Size window, start, stop;
  std::int32_t distance;

  bool overlaps(const Neighbour& other) const { return start < other.stop && other.start < stop; }
};

// `kept` is sorted by distance.
void offer(const Neighbour& found, Size count, std::vector<Neighbour>& kept, std::int32_t& limit) {
  for (const Neighbour& other : kept) {
    if (other.distance > found.distance) break;
    if (other.overlaps(found)) return;
  }
  std::erase_if(kept, [&](const Neighbour& other) { return other.overlaps(found); });
  kept.insert(std::ranges::upper_bound(kept, found.distance, {}, &Neighbour::distance), found);
  if (std::ssize(kept) > count) kept.pop_back();
  if (std::ssize(kept) == count) limit = kept.back().distance;
}

struct Workspace {
  explicit Workspace(Size count)
      : queries(count * kFingerprintBytes),
        limits(count),
        kept(count),
        pairs(count * kPageWindows) {}

  std::vector<std::uint8_t> queries;
  std::vector<std::int32_t> limits;
  std::vector<std::vector<Neighbour>> kept;
  std::vector<NearPair> pairs;
};

}  // namespace

void nearest_windows(const Fingerprints& windows, std::span<const Size> queries, Size count,
                     Size* neighbours, std::int32_t* distances, Execution& execution) {
  const Size total = std::ssize(windows.starts);
  if (std::ssize(windows.bytes) != total * kFingerprintBytes ||
      std::ssize(windows.stops) != total ||
      std::ranges::any_of(windows.bytes, [](auto byte) { return byte > kTopFingerprint; })) {
    throw std::invalid_argument("expected a start, a stop and 64 bytes up to 64 for each window");
  }
  if (count < 1 || std::ranges::any_of(queries, [&](Size at) { return at < 0 || at >= total; })) {
    throw std::invalid_argument("expected queries among the windows, and at least one neighbour");
  }
  const std::vector<FingerprintPage> pages = pages_of(windows);
  const auto near_pairs = byte_kernels<NearestKernels>().near_pairs;
  const auto at = [&](Size window, std::int32_t distance) {
    return Neighbour{window, windows.starts[window], windows.stops[window], distance};
  };

  const auto answer = [&](Workspace& space, Size task) {
    const Size first = task * kTaskQueries;
    const Size size = std::min(kTaskQueries, std::ssize(queries) - first);
    for (Size query = 0; query < size; ++query) {
      std::copy_n(&windows.bytes[queries[first + query] * kFingerprintBytes], kFingerprintBytes,
                  &space.queries[query * kFingerprintBytes]);
      space.limits[query] = kNoLimit;
      space.kept[query].clear();
    }
    for (Size page = 0; page < std::ssize(pages); ++page) {
      if (page % 1024 == 1023) execution.checkpoint();
      const Size found = near_pairs(space.queries.data(), space.limits.data(), size, pages[page],
                                    space.pairs.data());
      for (const auto& [query, window, distance] : std::span(space.pairs.data(), found)) {
        if (distance >= space.limits[query]) continue;  // the limit has fallen within this page
        const Neighbour other = at(page * kPageWindows + window, distance);
        if (other.overlaps(at(queries[first + query], 0))) continue;
        offer(other, count, space.kept[query], space.limits[query]);
      }
    }
    for (Size query = 0; query < size; ++query) {
      const std::vector<Neighbour>& kept = space.kept[query];
      const std::int32_t own = square(&space.queries[query * kFingerprintBytes]);
      for (Size rank = 0, place = (first + query) * count; rank < count; ++rank, ++place) {
        const bool exists = rank < std::ssize(kept);
        neighbours[place] = exists ? kept[rank].window : -1;
        distances[place] = exists ? own + kept[rank].distance : -1;
      }
    }
  };
  const double each = kTaskQueries * (5e3 + 0.2 * static_cast<double>(total));
  for_each_step<Workspace>(execution, ceil_div(std::ssize(queries), kTaskQueries), each,
                           kTaskQueries, answer);
}

}  // namespace poseseek
