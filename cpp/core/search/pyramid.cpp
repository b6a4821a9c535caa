#include "core/search/pyramid.hpp"

#include <limits>

#include "core/dispatch.hpp"
#include "core/search/linear_bounds.hpp"
#include "kernels/search/window.hpp"

namespace poseseek {
namespace {

// Query rows are summed a band at a time, while their costs are still in the first-level cache.
// A row then keeps only the columns that its own band spans, so memory is linear in the query.
constexpr Size kBandRows = 30;
// Interpolation has many more rows of costs, and short bands keep fewer columns of each.
constexpr Size kBlendedBandRows = 8;

template <class T>
class PyramidScan final : public Scan<T> {
 public:
  explicit PyramidScan(const Pyramid<T>& pyramid)
      : kernels_(kernels<WindowKernels<T>>()),
        pyramid_(pyramid),
        rows_(pyramid.query().rows()),
        band_rows_(pyramid.linear() ? kBlendedBandRows : kBandRows),
        tile_(pyramid.query(), pyramid.linear()) {
    for (const Size length : pyramid.lengths()) {
      for (Size first = 0; first < rows_; first += band_rows_) {
        band_span_ = std::max(band_span_, pyramid.offset(length, band_end(first) - 1) -
                                              pyramid.offset(length, first));
      }
    }
    // Nearest frames share their costs between the scales; interpolated ones seldom can.
    if (pyramid.linear()) list_blended_rows();
    costs_ = Tile<T>(pyramid.linear() ? std::ssize(blended_) : rows_, band_span_);
    for (const Size length : pyramid.lengths()) add_scale(length);
  }

  void restart(bool) override { seen_ = 0; }

  std::span<const WindowRow<T>> advance(const RawTile<T>& raw, Lookahead& lookahead) override {
    tile_.load(raw, lookahead, this->rough());
    for (Scale& scale : scales_) {
      // Sums that the last tile began are for windows that end in this one or later.
      const Size begun = padded<T>(scale.leads.front());
      kernels_.keep_columns(scale.sums.data() + begun, 0, 1, last_count_, begun);
    }
    if (pyramid_.linear()) {
      kernels_.keep_columns(costs_.row(), costs_.stride(), std::ssize(blended_), last_count_,
                            band_span_);
      tile_.costs(blended_, costs_.row(), costs_.stride(), lookahead);
    }
    for (Size first = 0; first < rows_; first += band_rows_) add_band(first, raw.count, lookahead);
    for (Scale& scale : scales_) {
      std::fill_n(scale.sums.data(), std::clamp<Size>(scale.length - 1 - seen_, 0, raw.count),
                  std::numeric_limits<T>::infinity());
    }
    seen_ += last_count_ = raw.count;
    return windows_;
  }

 private:
  struct Scale {
    Size length;
    std::vector<Size> offsets;  // for each row, of its cost from its band's last row's column
    std::vector<Size> leads;    // for each band, the frames from its last row to the window's end
    Buffer<T> sums;             // by the column at which the window ends
  };

  Size band_end(Size first) const { return std::min(first + band_rows_, rows_); }

  static std::pair<T, Size> order_of(const BlendedRow<T>& each) {
    return {each.fraction, each.row};
  }

  BlendedRow<T> blended_row(Size length, Size row) const {
    const Size overshoot = pyramid_.offset(length, row) * (rows_ - 1) - row * (length - 1);
    return {static_cast<T>(overshoot) / static_cast<T>(rows_ - 1), row};
  }

  void list_blended_rows() {
    for (const Size length : pyramid_.lengths()) {
      for (Size row = 0; row < rows_; ++row) blended_.push_back(blended_row(length, row));
    }
    std::ranges::sort(blended_, {}, order_of);
    const auto same = [](const auto& a, const auto& b) { return order_of(a) == order_of(b); };
    blended_.erase(std::unique(blended_.begin(), blended_.end(), same), blended_.end());
  }

  // Where the costs of a query row are, in windows of one length.
  Size cost_row(Size length, Size row) const {
    if (!pyramid_.linear()) return row;
    return std::ranges::lower_bound(blended_, order_of(blended_row(length, row)), {}, order_of) -
           blended_.begin();
  }

  void add_scale(Size length) {
    Scale scale{length, {}, {}, {}};
    scale.offsets.reserve(rows_);
    for (Size first = 0; first < rows_; first += band_rows_) {
      const Size last = pyramid_.offset(length, band_end(first) - 1);
      scale.leads.push_back(length - 1 - last);
      for (Size row = first; row < band_end(first); ++row) {
        const Size offset = pyramid_.offset(length, row);
        scale.offsets.push_back(cost_row(length, row) * costs_.stride() + offset - last);
      }
    }
    scale.sums = Buffer<T>(padded<T>(scale.leads.front()) + kTileFrames);
    windows_.push_back({scale.sums.data(), nullptr, length});
    scales_.push_back(std::move(scale));
  }

  void add_band(Size first, Size count, Lookahead& lookahead) {
    const Size rows = band_end(first) - first;
    const T factor = band_end(first) == rows_ ? pyramid_.query().mean_factor() : T(1);
    if (!pyramid_.linear()) {
      kernels_.keep_columns(costs_.row(first), costs_.stride(), rows, last_count_, band_span_);
      tile_.costs(first, rows, costs_.row(first), costs_.stride(), lookahead);
    }
    for (Scale& scale : scales_) {
      kernels_.add_slope(costs_.row(), &scale.offsets[first], rows, count, first == 0, factor,
                         scale.sums.data() + scale.leads[first / band_rows_]);
    }
  }

  const WindowKernels<T>& kernels_;
  const Pyramid<T>& pyramid_;
  Size rows_, band_rows_, band_span_ = 0, seen_ = 0, last_count_ = 0;
  CostTile<T> tile_;
  Tile<T> costs_;
  std::vector<BlendedRow<T>> blended_;  // sorted, without repeats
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
  auto exact = std::make_unique<PyramidScan<T>>(*this);
  if constexpr (std::is_same_v<T, float>) {
    if (linear_) return with_linear_bounds(*this, std::move(exact));
  }
  return exact;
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
