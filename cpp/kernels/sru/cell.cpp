// Weighted sums and inner products of packs, with a weight for each lane.
#include "kernels/spd/pack.hpp"
#include "kernels/sru/tables.hpp"

namespace poseseek::sru {
namespace {

using spd::entries;

template <class T>
void accumulate(T* target, const T* source, const T* factor, Size count) {
  const Vec<T> weight = *entries(factor);
  for (Size k = 0; k < count; ++k) {
    entries(target)[k] = fma(weight, entries(source)[k], entries(target)[k]);
  }
}

template <class T>
void project(const T* rows, Size row_count, const T* vector, Size length, T* sums) {
  using V = Vec<T>;
  constexpr Size chains = 4;  // independent sums hide the latency of each addition
  const V* b = entries(vector);
  for (Size row = 0; row < row_count; ++row) {
    const V* a = entries(rows) + row * length;
    V sum[chains] = {V(0), V(0), V(0), V(0)};
    Size k = 0;
    for (; k + chains <= length; k += chains) {
      for (Size c = 0; c < chains; ++c) sum[c] = fma(a[k + c], b[k + c], sum[c]);
    }
    for (; k < length; ++k) sum[0] = fma(a[k], b[k], sum[0]);
    entries(sums)[row] += (sum[0] + sum[1]) + (sum[2] + sum[3]);
  }
}

template <class T>
constexpr CellKernels<T> kTable{accumulate<T>, project<T>};

}  // namespace
}  // namespace poseseek::sru

namespace poseseek {
POSESEEK_EXPORT_FLOAT_TABLES(sru::CellKernels, sru::kTable)
}
