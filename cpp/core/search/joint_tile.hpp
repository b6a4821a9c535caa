// What every describer shares: loading joints, bridging gaps and narrowing to float32.
#pragma once

#include <optional>

#include "core/dispatch.hpp"
#include "core/search/descriptor.hpp"
#include "kernels/search/bridge.hpp"

namespace poseseek {

// Frames [first - context, first + count + context) of a recording, with short gaps bridged.
// Frames beyond the recording repeat its first or last one.
template <class T>
class JointTile {
 public:
  // `read` tells for each joint whether it is needed, and is empty if all are.
  JointTile(const JointLayout& layout, Size context, const std::vector<bool>& read = {});

  void load(const Frames<T>& joints, Size first, Size count);

  // Row joint * dimensions + axis; column 0 is frame `first`.
  T* row(Size index = 0) const { return tile_.row(index); }
  Size stride() const { return tile_.stride(); }
  // For frames [first, first + count), or null if no joint was missing.
  const float* bridge_costs() const { return has_gaps_ ? bridge_costs_.row() : nullptr; }

 private:
  struct Run {
    Size first, count;
  };

  void load_run(const Frames<T>& joints, Run run, Size first, Size count);

  const LayoutKernels<T>& kernels_;
  const BridgeKernels<T>& bridge_kernels_;
  const JointLayout& layout_;
  Size context_;
  std::vector<Run> runs_;  // of the joints that are loaded
  Tile<T> tile_;
  Tile<float> bridge_costs_;
  bool has_gaps_ = false;
};

// Makes a Describer of Worker<T>(descriptor), whose describe(frames, first, count, features,
// lookahead) fills a Tile<T> and returns the frames' bridge costs.
template <template <class> class Worker, class Owner>
class DescriberOf final : public Describer {
 public:
  explicit DescriberOf(const Owner& owner) : owner_(owner), features_(owner.features()) {}

  RawTile<float> describe(const Joints& joints, Size first, Size count,
                          Lookahead& lookahead) override {
    if (const auto* frames = std::get_if<Frames<float>>(&joints)) {
      if (!single_) single_.emplace(owner_);
      return {features_.row(), features_.stride(), count,
              single_->describe(*frames, first, count, features_, lookahead)};
    }
    if (!double_) {
      double_.emplace(owner_);
      wide_ = Tile<double>(owner_.features());
    }
    const float* bridge_costs =
        double_->describe(std::get<1>(joints), first, count, wide_, lookahead);
    for (Size feature = 0; feature < owner_.features(); ++feature) {
      const double* wide = wide_.row(feature);
      float* narrow = features_.row(feature);
      const Size valid = padded<double>(count);
      for (Size at = 0; at < valid; ++at) narrow[at] = static_cast<float>(wide[at]);
      std::fill(narrow + count, narrow + padded<float>(count), narrow[count - 1]);
    }
    return {features_.row(), features_.stride(), count, bridge_costs};
  }

 private:
  const Owner& owner_;
  Tile<float> features_;
  Tile<double> wide_;
  std::optional<Worker<float>> single_;
  std::optional<Worker<double>> double_;
};

}  // namespace poseseek
