#include "core/spd/signals.hpp"

#include "core/dispatch.hpp"
#include "kernels/spd/signals.hpp"

namespace poseseek::spd {
namespace {

double nanoseconds(Size products) { return 100 + static_cast<double>(products) / 40; }

// Rows that are an odd number of cache lines apart do not compete for the same sets of the cache.
template <class T>
Size pitch_for(Size times) {
  return padded<T>(times) | padded<T>(1);
}

// Calls body(centred channels, index) for each signal.
template <class T, class Body>
void for_each_centred(Signals<T> x, Execution& execution, Body body) {
  const Size pitch = pitch_for<T>(x.times);
  for_each_step<Buffer<T>>(execution, x.count, nanoseconds(x.channels * x.channels * x.times),
                           x.channels * pitch, [&](Buffer<T>& centred, Size index) {
                             kernels<SignalKernels<T>>().centre(
                                 {x[index], x.channels, x.times}, x.times,
                                 {centred.data(), x.channels, pitch});
                             body(Rows<const T>{centred.data(), x.channels, pitch}, index);
                           });
}

// One thread's scratch for a FilterBank. The extended channels lie end to end, `pitch` apart, and
// are filtered as one long signal. What that gives between two channels is never read.
template <class T>
class Filtering {
 public:
  struct Job {
    FilterBank<T> bank;
    Signals<T> x;

    double cost() const {
      return nanoseconds(bank.filters * x.channels * x.times * (bank.length + bank.outputs));
    }
  };

  explicit Filtering(const Job& job)
      : bank_(job.bank),
        x_(job.x),
        pitch_(pitch_for<T>(x_.times + bank_.length - 1)),
        span_(x_.channels * pitch_),
        extended_(span_ + bank_.length),
        filtered_(bank_.filters * span_) {}

  // Gives a row for each filter and channel.
  Rows<const T> filter(Size index) {
    const Size before = (bank_.length - 1) / 2, after = bank_.length / 2, last = x_.times - 1;
    for (Size channel = 0; channel < x_.channels; ++channel) {
      T* row = extended_.data() + channel * pitch_ + before;
      std::copy_n(x_[index] + channel * x_.times, x_.times, row);
      for (Size t = 1; t <= before; ++t) row[-t] = row[t];
      for (Size t = 1; t <= after; ++t) row[last + t] = row[last - t];
    }
    kernels_.combine(bank_.taps, nullptr, shifts(), span_,
                     {filtered_.data(), bank_.filters, span_});
    return {filtered_.data(), bank_.filters * x_.channels, pitch_};
  }

  // For the signal that was last filtered, whose rows it overwrites with their gradients.
  void pull_back_to_taps(const T* transposed_mix, Rows<const T> by_result, T* by_taps) {
    const Size rows = bank_.filters * x_.channels;
    kernels_.combine(transposed_mix, nullptr, by_result, x_.times,
                     {filtered_.data(), rows, pitch_});
    for (Size row = 0; row < rows; ++row) {
      std::fill_n(filtered_.data() + row * pitch_ + x_.times, pitch_ - x_.times, T{0});
    }
    kernels_.products({filtered_.data(), bank_.filters, span_}, shifts(), span_, false, by_taps);
  }

 private:
  Rows<const T> shifts() const { return {extended_.data(), bank_.length, 1}; }

  const SignalKernels<T>& kernels_ = kernels<SignalKernels<T>>();
  FilterBank<T> bank_;
  Signals<T> x_;
  Size pitch_, span_;
  Buffer<T> extended_, filtered_;
};

}  // namespace

template <class T>
void scatter(Signals<T> x, T* result, Execution& execution) {
  const Size n = x.channels;
  for_each_centred(x, execution, [&](Rows<const T> centred, Size index) {
    T* matrix = result + index * n * n;
    kernels<SignalKernels<T>>().products(centred, centred, x.times, true, matrix);
    for (Size i = 0; i < n; ++i) {
      for (Size j = 0; j < i; ++j) matrix[j * n + i] = matrix[i * n + j];
    }
  });
}

template <class T>
void mix_centred(Signals<T> x, const T* weights, T* result, Execution& execution) {
  const Size n = x.channels;
  for_each_centred(x, execution, [&](Rows<const T> centred, Size index) {
    kernels<SignalKernels<T>>().combine(weights + index * n * n, nullptr, centred, x.times,
                                        {result + index * n * x.times, n, x.times});
  });
}

template <class T>
void FilterBank<T>::apply(Signals<T> x, const T* bias, T* result, Execution& execution) const {
  const typename Filtering<T>::Job job{*this, x};
  for_each_step<Filtering<T>>(execution, x.count, job.cost(), job, [&](auto& own, Size index) {
    kernels<SignalKernels<T>>().combine(mix, bias, own.filter(index), x.times,
                                        {result + index * outputs * x.times, outputs, x.times});
  });
}

template <class T>
void FilterBank<T>::pull_back(Signals<T> x, const T* by_result, T* by_taps, T* by_mix,
                              Execution& execution) const {
  const Size rows = filters * x.channels;
  const Buffer<T> transposed(rows * outputs);
  for (Size output = 0; output < outputs; ++output) {
    for (Size row = 0; row < rows; ++row)
      transposed[row * outputs + output] = mix[output * rows + row];
  }
  const typename Filtering<T>::Job job{*this, x};
  for_each_step<Filtering<T>>(execution, x.count, 2 * job.cost(), job, [&](auto& own, Size index) {
    const Rows<const T> gradients{by_result + index * outputs * x.times, outputs, x.times};
    kernels<SignalKernels<T>>().products(gradients, own.filter(index), x.times, false,
                                         by_mix + index * outputs * rows);
    own.pull_back_to_taps(transposed.data(), gradients, by_taps + index * filters * length);
  });
}

template void scatter(Signals<float>, float*, Execution&);
template void scatter(Signals<double>, double*, Execution&);
template void mix_centred(Signals<float>, const float*, float*, Execution&);
template void mix_centred(Signals<double>, const double*, double*, Execution&);
template struct FilterBank<float>;
template struct FilterBank<double>;

}  // namespace poseseek::spd
