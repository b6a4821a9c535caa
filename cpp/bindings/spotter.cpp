#include "core/search/spotter.hpp"

#include "bindings/common.hpp"

namespace poseseek::bindings {
namespace {

// A Spotter itself is built from its description, in prepared.cpp.
const Topic topic("spotter", [](py::module_& module) {
  module.attr("COUNTER_EXAMPLE") = kCounterExample;
  module.attr("STEEPNESS") = kSpotterSteepness;
});

}  // namespace
}  // namespace poseseek::bindings
