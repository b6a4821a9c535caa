// Descriptions as Python writes them.
#pragma once

#include "bindings/common.hpp"
#include "core/prepared/description.hpp"

namespace poseseek::bindings {

// A value is a text (str or bytes), a part (a dict, or a native descriptor or pattern of the
// default method), a list of parts, or numbers of any shape, which are flattened.
prepared::Description description_from(const py::handle& given);

}  // namespace poseseek::bindings
