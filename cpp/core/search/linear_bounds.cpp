#include "core/search/linear_bounds.hpp"

#include <numeric>
#include <optional>

namespace poseseek {
namespace {

// The bounds are lowered by this share more, for the rounding of the blends and the sums.
constexpr double kRounding = 1e-3;

class BoundScan final : public Scan<float> {
 public:
  explicit BoundScan(const Pyramid<float>& linear)
      : kernels_(kernels<WindowKernels<float>>()),
        pyramid_(linear.query(), linear.lengths(), false),
        nearest_(pyramid_.scan()),
        tile_(linear.query(), true),
        changes_(1, linear.longest()),
        bounds_(std::ssize(linear.lengths())) {
    nearest_->set_rough(true);
    const Query<float>& query = linear.query();
    const Size spans = query.rows() - 1;
    for (const Size length : linear.lengths()) {
      Taps& taps = taps_.emplace_back();
      for (Size row = 0; row <= spans; ++row) {
        const Size next = linear.offset(length, row), overshoot = next * spans - row * (length - 1);
        if (overshoot == 0) continue;
        const double fraction = static_cast<double>(std::min(overshoot, spans - overshoot)) / spans;
        taps.offsets.push_back(next - (length - 1));
        taps.weights.push_back(
            static_cast<float>(fraction * query.mean_factor() * (1 + kRounding)));
        mean_weight_ += taps.weights.back() / static_cast<float>(linear.lengths().size());
      }
      windows_.push_back({bounds_.row(std::ssize(windows_)), nullptr, length});
    }
  }

  void restart(bool with_starts) override { nearest_->restart(with_starts); }

  std::span<const WindowRow<float>> advance(const RawTile<float>& raw,
                                            Lookahead& lookahead) override {
    const auto nearest = nearest_->advance(raw, lookahead);
    kernels_.keep_columns(changes_.row(), 0, 1, last_count_, changes_.margin());
    tile_.load(raw, lookahead);
    tile_.greatest_changes(changes_.row());
    for (Size scale = 0; scale < std::ssize(taps_); ++scale) {
      const Taps& taps = taps_[scale];
      kernels_.subtract_weighted(nearest[scale].distance, changes_.row(), taps.offsets.data(),
                                 taps.weights.data(), std::ssize(taps.offsets), raw.count,
                                 bounds_.row(scale));
    }
    last_count_ = raw.count;
    return windows_;
  }

  float shortfall() const override {
    const float sum = std::reduce(changes_.row(), changes_.row() + last_count_);
    return mean_weight_ * sum / static_cast<float>(std::max<Size>(last_count_, 1));
  }

 private:
  // For each row that lies between two frames: the later one, counted from the window's last, and
  // the share of the change to it that is taken off.
  struct Taps {
    std::vector<Size> offsets;
    std::vector<float> weights;
  };

  const WindowKernels<float>& kernels_;
  Pyramid<float> pyramid_;
  std::unique_ptr<Scan<float>> nearest_;
  CostTile<float> tile_;
  Tile<float> changes_, bounds_;
  std::vector<Taps> taps_;  // for each length
  std::vector<WindowRow<float>> windows_;
  float mean_weight_ = 0;
  Size last_count_ = 0;
};

class SwitchingScan final : public Scan<float> {
 public:
  SwitchingScan(const Pyramid<float>& pyramid, std::unique_ptr<Scan<float>> exact)
      : pyramid_(pyramid), exact_(std::move(exact)) {}

  void restart(bool) override { current_ = nullptr, overlap_ = 0; }

  // The scan that is to take over runs beside the other until it has seen a whole window.
  std::span<const WindowRow<float>> advance(const RawTile<float>& raw,
                                            Lookahead& lookahead) override {
    if (rough() && !bounds_) bounds_.emplace(pyramid_);
    Scan<float>* const wanted = rough() ? &*bounds_ : exact_.get();
    if (wanted != current_ && overlap_ == 0) wanted->restart(false);
    if (!current_ || overlap_ >= pyramid_.longest()) current_ = wanted;
    overlap_ = wanted == current_ ? 0 : overlap_ + raw.count;
    if (wanted != current_) wanted->advance(raw, lookahead);
    return current_->advance(raw, lookahead);
  }

  float shortfall() const override { return current_ ? current_->shortfall() : 0; }

 private:
  const Pyramid<float>& pyramid_;
  std::unique_ptr<Scan<float>> exact_;
  std::optional<BoundScan> bounds_;
  Scan<float>* current_ = nullptr;
  Size overlap_ = 0;  // the frames that both have taken
};

}  // namespace

std::unique_ptr<Scan<float>> with_linear_bounds(const Pyramid<float>& pyramid,
                                                std::unique_ptr<Scan<float>> exact) {
  return std::make_unique<SwitchingScan>(pyramid, std::move(exact));
}

}  // namespace poseseek
