#include <bit>
#include <string>

#include "core/spd/batch.hpp"

namespace poseseek::spd {
namespace {

constexpr const char* kReasons[] = {" is not finite", " is outside the function's domain",
                                    " makes the function overflow", " has no finite derivative"};

}  // namespace

MatrixError::MatrixError(Fault kind, Size position, double low, double high)
    : std::domain_error("matrix " + std::to_string(position) + kReasons[static_cast<int>(kind)]),
      fault(kind),
      index(position),
      least(low),
      greatest(high) {}

template <class T>
void refuse(LaneMask lanes, Fault fault, Size first, const T* values, Size n) {
  if (!lanes) return;
  const Size lane = std::countr_zero(lanes), step = kernels<SolverKernels<T>>().lanes;
  T least = values[lane], greatest = least;
  for (Size k = 1; k < n; ++k) {
    least = std::min(least, values[k * step + lane]);
    greatest = std::max(greatest, values[k * step + lane]);
  }
  throw MatrixError(fault, first + lane, least, greatest);
}

template void refuse(LaneMask, Fault, Size, const float*, Size);
template void refuse(LaneMask, Fault, Size, const double*, Size);

}  // namespace poseseek::spd
