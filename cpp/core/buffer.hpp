// Scratch memory for kernels.
#pragma once

#include <algorithm>
#include <memory>
#include <new>

#include "kernels/isa.hpp"

namespace poseseek {

constexpr Size ceil_div(Size count, Size step) { return (count + step - 1) / step; }
constexpr Size round_up(Size count, Size step) { return ceil_div(count, step) * step; }

// A count of T rounded up to whole vectors of the widest instruction set.
template <class T>
constexpr Size padded(Size count) {
  return round_up(count, kVectorBytes / static_cast<Size>(sizeof(T)));
}

// A vector-aligned array that starts as zeros, so that padding lanes never hold slow subnormals.
template <class T>
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(Size size)
      : data_(static_cast<T*>(::operator new(padded<T>(size) * sizeof(T), kAlignment))),
        size_(size) {
    std::fill_n(data_.get(), padded<T>(size), T{});
  }

  T* data() const { return data_.get(); }
  Size size() const { return size_; }
  T& operator[](Size index) const { return data_.get()[index]; }

 private:
  static constexpr std::align_val_t kAlignment{kVectorBytes};
  struct Free {
    void operator()(T* data) const { ::operator delete(data, kAlignment); }
  };
  std::unique_ptr<T, Free> data_;
  Size size_ = 0;
};

}  // namespace poseseek
