#include "core/search/profile.hpp"

#include <cmath>
#include <limits>
#include <numeric>

#include "core/dispatch.hpp"
#include "kernels/search/resample.hpp"

namespace poseseek {
namespace {

// Calls write(rows, frame, count) for every tile of a series, from several threads. Each gets a
// reader from open(), which gives a RawTile and a Lookahead for (frame, count).
template <class T, class Open, class Write>
void scan_tiles(const Pattern<T>& pattern, bool with_starts, Size frames, Execution& execution,
                Open open, Write write) {
  const double pace = pattern.nanoseconds_per_frame();
  const int workers = execution.workers(ceil_div(frames, 2 * pattern.longest()),
                                        pace * static_cast<double>(frames));
  // Threads that write to one huge page of a fresh result wait for each other to fault it in, so
  // each takes a long stretch of its own.
  const Size stretch = round_up(ceil_div(frames, workers), kTileFrames);
  const Size tiles_per_check = std::max<Size>(1, static_cast<Size>(1e6 / (pace * kTileFrames)));
  execution.run(workers, workers, [&](Size task, int) {
    const Size first = task * stretch, stop = std::min(first + stretch, frames);
    if (first >= stop) return;
    const auto scan = pattern.scan();
    scan->restart(with_starts);
    const auto read = open();
    Size tiles = 0;
    for_tiles(first, stop, pattern.longest() - 1, [&](Size frame, Size count) {
      if (++tiles % tiles_per_check == 0) execution.checkpoint();
      auto [raw, lookahead] = read(frame, count);
      const auto rows = scan->advance(raw, lookahead);
      if (frame >= first) write(rows, frame, count);
    });
  });
}

template <class T, class Write>
void scan_series(const Pattern<T>& pattern, bool with_starts, const Frames<T>& series,
                 Execution& execution, Write write) {
  const auto to_tile = kernels<LayoutKernels<T>>().to_tile;
  const auto open = [&] {
    return [&, raw = Tile<T>(series.groups * series.values)](Size frame, Size count) {
      to_tile(series, frame, count, raw.row(), raw.stride());
      return std::pair{RawTile<T>{raw.row(), raw.stride(), count},
                       lookahead_at(series, frame + count)};
    };
  };
  scan_tiles(pattern, with_starts, series.count, execution, open, write);
}

// Frames [first, first + count) in one piece: where they lie, or else copied to `scratch`.
template <class T>
const T* adjoining(Frames<T> frames, Size first, Size count, std::vector<T>& scratch) {
  frames.data += first * frames.frame_stride;
  frames.count = count;
  if (frames.adjoin()) return frames.data;
  scratch.resize(count * frames.groups * frames.values);
  kernels<ResampleKernels<T>>().resample(frames, count, false, 0, count, scratch.data());
  return scratch.data();
}

}  // namespace

template <class T>
void pyramid_profile(const Pyramid<T>& pyramid, const Frames<T>& series, std::span<T* const> rows,
                     Execution& execution) {
  scan_series(pyramid, false, series, execution, [&](auto windows, Size frame, Size count) {
    for (std::size_t s = 0; s < rows.size(); ++s) {
      const Size start = frame - (windows[s].length - 1);
      const Size early = std::clamp<Size>(-start, 0, count);
      if (early == count) continue;
      std::copy_n(windows[s].distance + early, count - early, rows[s] + (start + early));
      // Nine streams of stores would otherwise each wait for their cache lines.
      for (Size ahead = 0; ahead < count; ahead += padded<T>(1)) {
        __builtin_prefetch(rows[s] + std::min(start + 2 * count + ahead, series.count - 1), 1, 2);
      }
    }
  });
  for (std::size_t s = 0; s < rows.size(); ++s) {
    std::fill(rows[s] + std::max<Size>(0, series.count - pyramid.lengths()[s] + 1),
              rows[s] + series.count, std::numeric_limits<T>::infinity());
  }
}

template <class T>
void elastic_profile(const Elastic<T>& elastic, const Frames<T>& series, T* distances,
                     std::int64_t* starts, Execution& execution) {
  scan_series(
      elastic, starts != nullptr, series, execution, [&](auto windows, Size frame, Size count) {
        const WindowRow<T>& row = windows.front();
        std::copy_n(row.distance, count, distances + frame);
        for (Size at = 0; starts && at < count; ++at) {
          starts[frame + at] =
              std::isinf(row.distance[at]) ? -1 : frame + at - static_cast<Size>(row.elapsed[at]);
        }
      });
}

void lower_curve(const Descriptor& descriptor, const Pattern<float>& pattern, const Joints& joints,
                 float* curve, Execution& execution) {
  descriptor.check(joints, pattern.query().raw_features());
  const auto open = [&] {
    return [&, describer = descriptor.describer()](Size frame, Size count) {
      Lookahead lookahead = lookahead_at(joints, frame + count);
      const RawTile<float> raw = describer->describe(joints, frame, count, lookahead);
      return std::pair{raw, lookahead};
    };
  };
  scan_tiles(pattern, false, frame_count(joints), execution, open,
             [&](auto rows, Size frame, Size count) {
               for (const WindowRow<float>& row : rows) {
                 for (Size at = 0; at < count; ++at) {
                   curve[frame + at] = std::min(curve[frame + at], row.distance[at]);
                 }
               }
             });
}

template <class T>
double ps_distance(const Frames<T>& a, const Frames<T>& b, Execution& execution) {
  const auto l1 = kernels<CostKernels<T>>().l1;
  const Size features = a.groups * a.values, stretch = ceil_div(1 << 15, features);
  const auto cells = static_cast<double>(a.count * a.groups);
  if (a.count <= stretch && a.adjoin() && b.adjoin())
    return l1(a.data, b.data, a.count * features) / cells;
  std::vector<double> sums(ceil_div(a.count, stretch));
  const int workers =
      execution.workers(std::ssize(sums), 0.1 * static_cast<double>(a.count * features));
  std::vector<std::vector<T>> scratch(2 * workers);
  execution.run(std::ssize(sums), workers, [&](Size task, int worker) {
    const Size first = task * stretch, count = std::min(stretch, a.count - first);
    sums[task] = l1(adjoining(a, first, count, scratch[2 * worker]),
                    adjoining(b, first, count, scratch[2 * worker + 1]), count * features);
  });
  return std::accumulate(sums.begin(), sums.end(), 0.0) / cells;
}

#define POSESEEK_INSTANTIATE(T)                                                           \
  template void pyramid_profile(const Pyramid<T>&, const Frames<T>&, std::span<T* const>, \
                                Execution&);                                              \
  template void elastic_profile(const Elastic<T>&, const Frames<T>&, T*, std::int64_t*,   \
                                Execution&);                                              \
  template double ps_distance(const Frames<T>&, const Frames<T>&, Execution&);
POSESEEK_INSTANTIATE(float)
POSESEEK_INSTANTIATE(double)

}  // namespace poseseek
