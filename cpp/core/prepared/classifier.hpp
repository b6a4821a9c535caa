// A GestureClassifier's parts, from their descriptions. Each is checked.
#pragma once

#include "core/classify/classifier.hpp"
#include "core/prepared/description.hpp"

namespace poseseek::prepared {

classify::Figure figure_from(const Description& description, Size source_joints);
classify::Bank bank_from(const Description& description, const classify::Figure& figure);
classify::Classifier fitted_from(const Description& description, Size joints);

}  // namespace poseseek::prepared
