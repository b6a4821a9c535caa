// The default method's descriptor and patterns, to and from descriptions.
#pragma once

#include "core/prepared/model.hpp"
#include "core/search/motion.hpp"

namespace poseseek::prepared {

Description description_of(const MotionDescriptor& descriptor);
Description description_of(const MotionPattern& pattern);

// Throws unless it reads frames of so many joints and dimensions.
std::shared_ptr<const MotionDescriptor> descriptor_from(const Description& description, Size joints,
                                                        Size dimensions);

// One example of a Spotter or a query, plain or mirrored.
class Variant {
 public:
  Variant(const Description& description, const Header& header, const Descriptor& descriptor);

  const std::shared_ptr<const MotionPattern>& pattern() const { return pattern_; }
  // Of a match at the example's own pace.
  double usual_frames() const { return usual_frames_; }
  // Sets what a match tells beside its place and distance, given the poses of its frames.
  void complete(Event& event, const Joints& window) const;

 private:
  std::shared_ptr<const MotionPattern> pattern_;
  std::vector<float> poses_;
  std::vector<Size> compared_joints_;
  Size joints_, dimensions_;
  double usual_frames_, lacking_share_;
  bool is_mirrored_;
};

}  // namespace poseseek::prepared
