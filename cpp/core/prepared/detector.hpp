// What a detector has learnt, from its description. It does not depend on the setup.
#pragma once

#include "core/detect/detector.hpp"
#include "core/prepared/description.hpp"

namespace poseseek::prepared {

std::shared_ptr<detect::Inputs> inputs_from(const Description& description);
std::shared_ptr<detect::Model> learnt_from(const Description& description);

}  // namespace poseseek::prepared
