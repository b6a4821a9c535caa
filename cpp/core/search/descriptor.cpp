#include "core/search/descriptor.hpp"

#include <cmath>
#include <stdexcept>

#include "core/search/joint_tile.hpp"
#include "core/search/poses.hpp"
#include "core/search/transform.hpp"

namespace poseseek {
namespace {

class BoneDescriptor final : public Descriptor {
 public:
  BoneDescriptor(JointLayout joint_layout, std::vector<Bone> bones)
      : Descriptor(std::move(joint_layout)), bones_(std::move(bones)) {
    check_bones(bones_, layout().joints, layout().up);
  }

  Size features() const override { return 2 * std::ssize(bones_); }
  std::unique_ptr<Describer> describer() const override {
    return std::make_unique<DescriberOf<Worker, BoneDescriptor>>(*this);
  }

 private:
  template <class T>
  class Worker {
   public:
    explicit Worker(const BoneDescriptor& owner) : owner_(owner), joints_(owner.layout(), 0) {}

    const float* describe(const Frames<T>& frames, Size first, Size count, const Tile<T>& target,
                          Lookahead&) {
      joints_.load(frames, first, count);
      kernels<BoneKernels<T>>().directions(joints_.row(), joints_.stride(), owner_.bones_.data(),
                                           std::ssize(owner_.bones_), owner_.layout().up, false,
                                           count, target.row(), target.stride());
      return joints_.bridge_costs();
    }

   private:
    const BoneDescriptor& owner_;
    JointTile<T> joints_;
  };

  std::vector<Bone> bones_;
};

}  // namespace

Joints slice(const Joints& joints, Size start, Size stop) {
  return std::visit(
      [&](auto frames) -> Joints {
        frames.data += start * frames.frame_stride;
        frames.count = stop - start;
        return frames;
      },
      joints);
}

bool has_gap(const Joints& joints) {
  return std::visit(
      [&](const auto& frames) {
        int gaps = 0;
        for (Size frame = 0; frame < frames.count; ++frame) {
          const auto* values = frames.data + frame * frames.frame_stride;
          if (frames.dense()) {
            for (Size at = 0; at < frames.groups * frames.values; ++at)
              gaps |= std::isnan(values[at]);
            continue;
          }
          for_values(frames, frame, [&](auto value) { gaps |= std::isnan(value); });
        }
        return gaps != 0;
      },
      joints);
}

Descriptor::Descriptor(JointLayout layout) : layout_(std::move(layout)) {
  check_bones({}, layout_.joints, layout_.up);
  if (std::ssize(layout_.cost_if_bridged) != layout_.joints) {
    throw std::invalid_argument("expected a bridge cost for each joint");
  }
}

void Descriptor::check(const Joints& joints, Size features_read) const {
  if (features_read != features()) {
    throw std::invalid_argument("a pattern must have its descriptor's features");
  }
  const auto fits = [&](const auto& frames) {
    return frames.groups == layout_.joints && frames.values == layout_.up.dimensions;
  };
  if (!std::visit(fits, joints)) {
    throw std::invalid_argument("expected " + std::to_string(layout_.joints) + " joints in " +
                                std::to_string(layout_.up.dimensions) + "D");
  }
}

void Descriptor::describe(const Joints& joints, Size first, Size count, float* target,
                          float* bridge_costs, Execution& execution) const {
  check(joints, features());
  if (first < 0 || count < 0 || first + count > frame_count(joints)) {
    throw std::invalid_argument("the frames to describe must lie within the recording");
  }
  const auto from_tile = kernels<LayoutKernels<float>>().from_tile;
  for_stretches(count, features() * sizeof(float), nanoseconds_per_frame(), execution,
                [&](Size begin, Size frames) {
                  const auto worker = describer();
                  for_tiles(begin, begin + frames, 0, [&](Size at, Size size) {
                    Lookahead lookahead = lookahead_at(joints, first + at + size);
                    const RawTile<float> tile =
                        worker->describe(joints, first + at, size, lookahead);
                    from_tile(tile.values, tile.stride, features(), size, target + at * features());
                    if (tile.bridge_costs) {
                      std::copy_n(tile.bridge_costs, size, bridge_costs + at);
                    } else {
                      std::fill_n(bridge_costs + at, size, 0.0f);
                    }
                  });
                });
}

std::unique_ptr<Descriptor> bone_descriptor(JointLayout layout, std::vector<Bone> bones) {
  return std::make_unique<BoneDescriptor>(std::move(layout), std::move(bones));
}

}  // namespace poseseek
