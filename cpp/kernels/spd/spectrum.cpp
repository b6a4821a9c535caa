// Functions of eigenvalues and their divided differences.
#include "kernels/spd/pack.hpp"

namespace poseseek::spd {
namespace {

// xsimd's logarithm is wrong for subnormal numbers, so they are scaled up first.
template <class T>
POSESEEK_INLINE Vec<T> logarithm(Vec<T> x) {
  using V = Vec<T>;
  const auto subnormal = x < V(kLeastNormal<T>);
  return log(select(subnormal, x * V(0x1p64), x)) -
         select(subnormal, V(T(64 * 0.693147180559945309417)), V(0));
}

POSESEEK_INLINE bool is_whole(double x) { return __builtin_floor(x) == x; }

// Roots and fractional powers, which take a semidefinite matrix but no indefinite one.
POSESEEK_INLINE bool is_root(const Function& f) {
  return f.kind == Kind::sqrt || (f.kind == Kind::power && f.exponent > 0 && !is_whole(f.exponent));
}

// An eigenvalue as the function sees it. A root would magnify rounding error, so that becomes 0.
template <class T>
POSESEEK_INLINE Vec<T> argument(const Function& f, Vec<T> value, Vec<T> error) {
  if (f.floor != kNoFloor) return max(value, Vec<T>(static_cast<T>(f.floor)));
  return is_root(f) ? select(value > error, value, Vec<T>(0)) : value;
}

template <class T>
[[gnu::noinline]] Vec<T> power(Vec<T> x, double exponent) {
  using V = Vec<T>;
  if (exponent == 0) return V(1);
  const V size = select(x == V(0), V(0), exp(V(static_cast<T>(exponent)) * logarithm<T>(abs(x))));
  return is_whole(exponent / 2) ? size : copysign(size, x);
}

template <class T>
LaneMask outside_domain(const Function& f, const Vec<T>* values, Size n) {
  using V = Vec<T>;
  if (f.floor > 0 || f.kind == Kind::identity || f.kind == Kind::exp) return 0;
  const bool whole = f.kind == Kind::power && is_whole(f.exponent);
  if (whole && f.exponent >= 0) return 0;
  V least(kInfinity<T>);
  for (Size k = 0; k < n; ++k) {
    const V value = max(values[k], V(static_cast<T>(f.floor)));
    least = min(least, whole ? abs(value) : value);
  }
  const V error = values[n];
  return lanes_where(is_root(f) ? least < error * V(static_cast<T>(-4 * n)) : least <= error);
}

template <class T>
Faults map(const Function& function, const T* spectrum, Size n, T* mapped) {
  using V = Vec<T>;
  const Function f = function;
  const V* values = entries(spectrum);
  V spoiled(0);
  for (Size k = 0; k < n; ++k) {
    V x = argument<T>(f, values[k], values[n]);
    switch (f.kind) {
      case Kind::identity:
        break;
      case Kind::log:
        x = logarithm<T>(x);
        break;
      case Kind::exp:
        x = exp(x);
        break;
      case Kind::sqrt:
        x = sqrt(x);
        break;
      case Kind::invsqrt:
        x = V(1) / sqrt(x);
        break;
      case Kind::power:
        x = power<T>(x, f.exponent);
    }
    entries(mapped)[k] = x;
    spoiled |= poison(x) | poison(values[k]);
  }
  return {outside_domain<T>(f, values, n), lanes_where(isnan(spoiled))};
}

// (f(a) - f(b)) / (a - b), or the derivative where a == b, in forms that do not cancel.
template <class T>
POSESEEK_INLINE Vec<T> divided_difference(const Function& f, Vec<T> a, Vec<T> b, Vec<T> fa,
                                          Vec<T> fb) {
  using V = Vec<T>;
  const V gap = abs(a - b), small = min(abs(a), abs(b));
  const auto equal = gap == V(0), near = gap < small * V(1024);
  switch (f.kind) {
    case Kind::identity:
      return V(1);
    case Kind::sqrt:
      return V(1) / (fa + fb);
    case Kind::invsqrt:
      return -(fa * fb) * (fa * fb / (fa + fb));
    case Kind::exp:
      return max(fa, fb) * select(equal, V(1), -expm1(-gap) / gap);
    case Kind::log:
      return select(equal, V(1), select(near, log1p(gap / small), abs(fa - fb))) /
             select(equal, a, gap);
    default:
      const V exponent(static_cast<T>(f.exponent));
      const auto a_leads = abs(a) > abs(b), same_sign = (a > V(0)) == (b > V(0));
      const V rise = select(a_leads, -fa, fb) * -expm1(-exponent * log1p(gap / small));
      const V at_zero(f.exponent == 1 ? 1 : f.exponent > 1 || f.exponent == 0 ? 0 : kInfinity<T>);
      return select(equal, select(a == V(0), at_zero, exponent * fa / a),
                    select(near & same_sign, rise, fb - fa) / (b - a));
  }
}

template <class T>
LaneMask slopes(const Function& function, const T* spectrum, const T* mapped, Size n, Size row,
                T* result) {
  using V = Vec<T>;
  const Function f = function;
  const V *values = entries(spectrum), *images = entries(mapped);
  const V own = values[row], a = argument<T>(f, own, values[n]), floor(static_cast<T>(f.floor));
  V spoiled(0);
  for (Size k = row; k < n; ++k) {
    const V b = argument<T>(f, values[k], values[n]);
    V slope = divided_difference<T>(f, a, b, images[row], images[k]);
    if (f.floor != kNoFloor) {
      // The chain rule holds for divided differences, and this is that of max(x, floor).
      const V share = select(own == values[k], V(1), (a - b) / (own - values[k]));
      slope = select(max(a, b) > floor, slope * share, V(0));
    }
    entries(result)[k - row] = slope;
    spoiled |= poison(slope);
  }
  return lanes_where(isnan(spoiled));
}

template <class T>
void ranks(const T* spectrum, Size n, T* result) {
  using V = Vec<T>;
  const V* values = entries(spectrum);
  V* places = entries(result);
  for (Size i = 0; i < n; ++i) {
    V place(0);
    for (Size j = 0; j < i; ++j) {
      const V before = select(values[j] <= values[i], V(1), V(0));
      place += before;
      places[j] += V(1) - before;
    }
    places[i] = place;
  }
}

template <class T>
constexpr SpectrumKernels<T> kTable{map<T>, slopes<T>, ranks<T>};

}  // namespace
}  // namespace poseseek::spd

namespace poseseek {
POSESEEK_EXPORT_FLOAT_TABLES(spd::SpectrumKernels, spd::kTable)
}
