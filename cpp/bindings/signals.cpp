#include "core/spd/signals.hpp"

#include "bindings/common.hpp"

namespace poseseek::bindings {
namespace {

using namespace spd;

// Any length of at least 1 fits an axis that is given as kAny.
constexpr Size kAny = -1;

template <class T>
const T* data_of(const Contiguous<T>& array, std::initializer_list<Size> shape) {
  const auto fits = [](Size wanted, Size found) {
    return wanted == kAny ? found > 0 : wanted == found;
  };
  if (!std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim(), fits)) {
    throw py::value_error("the shapes of the signals and their weights do not match");
  }
  return array.data();
}

template <class T>
Signals<T> signals(const Contiguous<T>& x) {
  return {data_of(x, {kAny, kAny, kAny}), x.shape(0), x.shape(1), x.shape(2)};
}

template <class T>
FilterBank<T> filter_bank(Signals<T> x, const Contiguous<T>& taps, const Contiguous<T>& mix) {
  const FilterBank<T> bank{data_of(taps, {kAny, kAny}),
                           data_of(mix, {kAny, taps.shape(0), x.channels}), taps.shape(0),
                           taps.shape(1), mix.shape(0)};
  if (x.times <= bank.length / 2) throw py::value_error("the signals are too short to reflect");
  return bank;
}

template <class T>
void bind(py::module_& module) {
  using Input = const Contiguous<T>&;
  module.def(
      "scatter",
      [](Input array, int threads) {
        const Signals<T> x = signals(array);
        Contiguous<T> result({x.count, x.channels, x.channels});
        T* data = result.mutable_data();
        run_released(threads, [&](Execution& execution) { scatter(x, data, execution); });
        return result;
      },
      "x"_a.noconvert(), "threads"_a);
  module.def(
      "mix_centred",
      [](Input array, Input weights, int threads) {
        const Signals<T> x = signals(array);
        const T* matrices = data_of(weights, {x.count, x.channels, x.channels});
        Contiguous<T> result({x.count, x.channels, x.times});
        T* data = result.mutable_data();
        run_released(threads,
                     [&](Execution& execution) { mix_centred(x, matrices, data, execution); });
        return result;
      },
      "x"_a.noconvert(), "weights"_a, "threads"_a);
  module.def(
      "filter_and_mix",
      [](Input array, Input taps, Input mix, Input bias, int threads) {
        const Signals<T> x = signals(array);
        const FilterBank<T> bank = filter_bank(x, taps, mix);
        const T* offsets = data_of(bias, {bank.outputs});
        Contiguous<T> result({x.count, bank.outputs, x.times});
        T* data = result.mutable_data();
        run_released(threads,
                     [&](Execution& execution) { bank.apply(x, offsets, data, execution); });
        return result;
      },
      "x"_a.noconvert(), "taps"_a, "mix"_a, "bias"_a, "threads"_a);
  module.def(
      "filter_gradients",
      [](Input array, Input taps, Input mix, Input by_result, int threads) {
        const Signals<T> x = signals(array);
        const FilterBank<T> bank = filter_bank(x, taps, mix);
        const T* gradients = data_of(by_result, {x.count, bank.outputs, x.times});
        Contiguous<T> by_taps({x.count, bank.filters, bank.length});
        Contiguous<T> by_mix({x.count, bank.outputs, bank.filters, x.channels});
        T *taps_data = by_taps.mutable_data(), *mix_data = by_mix.mutable_data();
        run_released(threads, [&](Execution& execution) {
          bank.pull_back(x, gradients, taps_data, mix_data, execution);
        });
        return py::make_tuple(by_taps, by_mix);
      },
      "x"_a.noconvert(), "taps"_a, "mix"_a, "by_result"_a, "threads"_a);
}

// x must be contiguous, and its type chooses the overload. The other arrays are converted to fit.
const Topic topic("signals", [](py::module_& module) {
  bind<float>(module);
  bind<double>(module);
});

}  // namespace
}  // namespace poseseek::bindings
