// The default method's descriptor and patterns, to and from descriptions.
#pragma once

#include "core/prepared/model.hpp"
#include "core/search/judge.hpp"
#include "core/search/motion.hpp"

namespace poseseek::prepared {

Description description_of(const MotionDescriptor& descriptor);
Description description_of(const MotionPattern& pattern);

// Throws unless it reads frames of so many joints and dimensions.
std::shared_ptr<const MotionDescriptor> descriptor_from(const Description& description, Size joints,
                                                        Size dimensions);

// The "descriptor" and the "variants" of a Spotter or a query. Their patterns are MotionPatterns,
// and no label is below `least_label`.
Examples examples_from(const Description& description, const Header& header, Size least_label);

}  // namespace poseseek::prepared
