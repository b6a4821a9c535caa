#include "core/search/pyramid.hpp"

#include <limits>

#include "core/dispatch.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {
namespace {

// Query rows are summed a band at a time, while their costs are still in the first-level cache.
// A row then keeps only the columns that its own band spans, so memory is linear in the query.
constexpr Size kBandRows = 30;

template <class T>
class PyramidScan final : public Scan<T> {
 public:
  explicit PyramidScan(const Pyramid<T>& pyramid)
      : kernels_(kernels<WindowKernels<T>>()),
        pyramid_(pyramid),
        rows_(pyramid.query().rows()),
        tile_(pyramid.query(), pyramid.linear()) {
    for (const Size length : pyramid.lengths()) {
      for (Size first = 0; first < rows_; first += kBandRows) {
        band_span_ = std::max(band_span_, pyramid.offset(length, band_end(first) - 1) -
                                              pyramid.offset(length, first));
      }
    }
    // Nearest frames share their costs between the scales; interpolated ones cannot.
    costs_ = Tile<T>(rows_ * (pyramid.linear() ? std::ssize(pyramid.lengths()) : 1), band_span_);
    for (const Size length : pyramid.lengths()) add_scale(length);
  }

  void restart(bool) override { seen_ = 0; }

  std::span<const WindowRow<T>> advance(const RawTile<T>& raw, Lookahead& lookahead) override {
    tile_.load(raw, lookahead);
    for (Scale& scale : scales_) {
      // Sums that the last tile began are for windows that end in this one or later.
      const Size begun = padded<T>(scale.leads.front());
      kernels_.keep_columns(scale.sums.data() + begun, 0, 1, last_count_, begun);
    }
    for (Size first = 0; first < rows_; first += kBandRows) add_band(first, raw.count, lookahead);
    for (Scale& scale : scales_) {
      std::fill_n(scale.sums.data(), std::clamp<Size>(scale.length - 1 - seen_, 0, raw.count),
                  std::numeric_limits<T>::infinity());
    }
    seen_ += last_count_ = raw.count;
    return windows_;
  }

 private:
  struct Scale {
    Size length, first_cost_row;
    std::vector<Size> offsets;  // for each row, of its cost from its band's last row's column
    std::vector<Size> leads;    // for each band, the frames from its last row to the window's end
    std::vector<T> fractions;   // for each row, if linear
    Buffer<T> sums;             // by the column at which the window ends
  };

  Size band_end(Size first) const { return std::min(first + kBandRows, rows_); }

  void add_scale(Size length) {
    Scale scale{length, pyramid_.linear() ? std::ssize(scales_) * rows_ : 0, {}, {}, {}, {}};
    scale.offsets.reserve(rows_);
    for (Size first = 0; first < rows_; first += kBandRows) {
      const Size last = pyramid_.offset(length, band_end(first) - 1);
      scale.leads.push_back(length - 1 - last);
      for (Size row = first; row < band_end(first); ++row) {
        const Size offset = pyramid_.offset(length, row);
        scale.offsets.push_back((scale.first_cost_row + row) * costs_.stride() + offset - last);
        if (pyramid_.linear()) {
          const Size overshoot = offset * (rows_ - 1) - row * (length - 1);
          scale.fractions.push_back(static_cast<T>(overshoot) / static_cast<T>(rows_ - 1));
        }
      }
    }
    scale.sums = Buffer<T>(padded<T>(scale.leads.front()) + kTileFrames);
    windows_.push_back({scale.sums.data(), nullptr, length});
    scales_.push_back(std::move(scale));
  }

  void add_band(Size first, Size count, Lookahead& lookahead) {
    const Size rows = band_end(first) - first;
    const T factor = band_end(first) == rows_ ? pyramid_.query().mean_factor() : T(1);
    for (Scale& scale : scales_) {
      if (pyramid_.linear() || &scale == scales_.data()) {
        T* costs = costs_.row(scale.first_cost_row + first);
        kernels_.keep_columns(costs, costs_.stride(), rows, last_count_, band_span_);
        tile_.costs(first, rows, pyramid_.linear() ? &scale.fractions[first] : nullptr, costs,
                    costs_.stride(), lookahead);
      }
      kernels_.add_slope(costs_.row(), &scale.offsets[first], rows, count, first == 0, factor,
                         scale.sums.data() + scale.leads[first / kBandRows]);
    }
  }

  const WindowKernels<T>& kernels_;
  const Pyramid<T>& pyramid_;
  Size rows_, band_span_ = 0, seen_ = 0, last_count_ = 0;
  CostTile<T> tile_;
  Tile<T> costs_;
  std::vector<Scale> scales_;
  std::vector<WindowRow<T>> windows_;
};

}  // namespace

template <class T>
Pyramid<T>::Pyramid(Query<T> query, std::vector<Size> lengths, bool linear)
    : Pattern<T>(std::move(query)), lengths_(std::move(lengths)), linear_(linear) {
  if (this->query().rows() < 2 || lengths_.empty() || shortest() < 2) {
    throw std::invalid_argument("a pyramid needs a query and windows of at least 2 frames");
  }
}

template <class T>
Size Pyramid<T>::offset(Size length, Size row) const {
  const Size spans = this->query().rows() - 1;
  return linear_ ? ceil_div(row * (length - 1), spans)
                 : (2 * row * (length - 1) + spans) / (2 * spans);
}

template <class T>
std::unique_ptr<Scan<T>> Pyramid<T>::scan() const {
  return std::make_unique<PyramidScan<T>>(*this);
}

template <class T>
Alignment<T> Pyramid<T>::align(const Frames<T>& window, const T* bridge_costs) const {
  const Size scale = std::ranges::find(lengths_, window.count) - lengths_.begin();
  if (scale == std::ssize(lengths_)) throw std::invalid_argument("no scale has this length");
  Alignment<T> best{};
  for (Size row = 0; row < this->query().rows(); ++row) {
    best.frames.push_back(offset(window.count, row));
  }
  PyramidScan<T> scan(*this);
  scan.restart(false);
  for_raw_tiles(window, bridge_costs, [&](Size, const RawTile<T>& raw) {
    Lookahead none;
    best.distance = scan.advance(raw, none)[scale].distance[raw.count - 1];
  });
  return best;
}

template <class T>
RowPlacements<T> Pyramid<T>::placements() const {
  RowPlacements<T> result;
  if (linear_) return result;  // a row then meets a blend of two frames
  for (const Size length : lengths_) {
    for (Size row = 0; row < this->query().rows(); ++row)
      result.frames_to_end.push_back(length - 1 - offset(length, row));
  }
  return result;
}

template class Pyramid<float>;
template class Pyramid<double>;

}  // namespace poseseek
