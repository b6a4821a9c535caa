// A plain description of a model: named texts, flat arrays of numbers, and lists of descriptions.
//
// Python builds its native models from one, and an exported file holds the same one. It may come
// from a damaged file, so each reader throws std::invalid_argument unless the value is as asked.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "kernels/isa.hpp"

namespace poseseek::prepared {

class Description;
// The order of these alternatives is a part of the file's format.
using Value = std::variant<std::string, std::vector<Size>, std::vector<float>, std::vector<double>,
                           std::vector<Description>>;

// No whole number is larger, so the product of two cannot overflow.
inline constexpr Size kLargestInteger = 2147483647;

class Description {
 public:
  Description& set(std::string name, Value value);
  Description& set_integer(std::string name, Size value);
  Description& set_number(std::string name, double value);
  Description& set_part(std::string name, Description value);

  const std::string& text(std::string_view name) const;
  // An empty array of any type counts as an empty list.
  std::span<const Description> parts(std::string_view name) const;
  const Description& part(std::string_view name) const;

  std::vector<Size> integers(std::string_view name, Size least = -kLargestInteger,
                             Size most = kLargestInteger) const;
  Size integer(std::string_view name, Size least = 0, Size most = kLargestInteger) const;
  bool flag(std::string_view name) const { return integer(name, 0, 1) == 1; }

  // For float and double. They are finite, but with `allows_nan` they may also be NaN.
  template <class T>
  std::vector<T> numbers(std::string_view name, bool allows_nan = false) const;
  // It may be infinite if a limit is.
  double number(std::string_view name, double least = -1e30, double most = 1e30) const;
  float single(std::string_view name) const { return static_cast<float>(number(name)); }

  std::map<std::string, Value, std::less<>> values;

 private:
  const Value& value(std::string_view name) const;
};

// Throws std::invalid_argument with the name and then the complaint, unless the value is sound.
void expect(bool is_sound, std::string_view name, const char* complaint);

}  // namespace poseseek::prepared
