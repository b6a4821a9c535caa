#include "core/prepared/description.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <stdexcept>

namespace poseseek::prepared {
namespace {

bool is_empty(const Value& value) {
  return std::visit([](const auto& items) { return items.empty(); }, value);
}

// Calls visit(items) with the array of numbers that a value holds.
template <class Visit>
void with_numbers(const Value& value, std::string_view name, Visit visit) {
  if (const auto* whole = std::get_if<std::vector<Size>>(&value)) return visit(*whole);
  if (const auto* single = std::get_if<std::vector<float>>(&value)) return visit(*single);
  const auto* wide = std::get_if<std::vector<double>>(&value);
  expect(wide != nullptr, name, "must hold numbers");
  visit(*wide);
}

}  // namespace

void expect(bool is_sound, std::string_view name, const char* complaint) {
  if (!is_sound) throw std::invalid_argument(std::string(name) + " " + complaint);
}

Description& Description::set(std::string name, Value value) {
  values.insert_or_assign(std::move(name), std::move(value));
  return *this;
}

Description& Description::set_integer(std::string name, Size value) {
  return set(std::move(name), std::vector<Size>{value});
}

Description& Description::set_number(std::string name, double value) {
  return set(std::move(name), std::vector<double>{value});
}

Description& Description::set_part(std::string name, Description value) {
  std::vector<Description> one;
  one.push_back(std::move(value));
  return set(std::move(name), std::move(one));
}

const Value& Description::value(std::string_view name) const {
  const auto found = values.find(name);
  expect(found != values.end(), name, "is missing");
  return found->second;
}

const std::string& Description::text(std::string_view name) const {
  const auto* found = std::get_if<std::string>(&value(name));
  expect(found != nullptr, name, "must be a text");
  return *found;
}

std::span<const Description> Description::parts(std::string_view name) const {
  if (is_empty(value(name))) return {};
  const auto* found = std::get_if<std::vector<Description>>(&value(name));
  expect(found != nullptr, name, "must be a list of parts");
  return *found;
}

const Description& Description::part(std::string_view name) const {
  expect(parts(name).size() == 1, name, "must be one part");
  return parts(name)[0];
}

std::vector<Size> Description::integers(std::string_view name, Size least, Size most) const {
  if (is_empty(value(name))) return {};
  const auto* found = std::get_if<std::vector<Size>>(&value(name));
  expect(found != nullptr, name, "must hold whole numbers");
  const auto fits = [&](Size each) { return least <= each && each <= most; };
  expect(std::ranges::all_of(*found, fits), name, "is out of range");
  return *found;
}

Size Description::integer(std::string_view name, Size least, Size most) const {
  const std::vector<Size> found = integers(name, least, most);
  expect(found.size() == 1, name, "must be one whole number");
  return found[0];
}

template <class T>
std::vector<T> Description::numbers(std::string_view name, bool allows_nan) const {
  std::vector<T> found;
  with_numbers(value(name), name, [&](const auto& items) {
    const auto fits = [&](auto each) {
      const auto wide = static_cast<double>(each);
      return std::isnan(wide) ? allows_nan : std::abs(wide) <= std::numeric_limits<float>::max();
    };
    expect(std::ranges::all_of(items, fits), name, "must hold finite numbers");
    found.assign(items.begin(), items.end());
  });
  return found;
}

template std::vector<float> Description::numbers(std::string_view, bool) const;
template std::vector<double> Description::numbers(std::string_view, bool) const;

double Description::number(std::string_view name, double least, double most) const {
  double found = 0;
  with_numbers(value(name), name, [&](const auto& items) {
    expect(items.size() == 1, name, "must be one number");
    found = static_cast<double>(items[0]);
  });
  expect(least <= found && found <= most, name, "is out of range");
  return found;
}

}  // namespace poseseek::prepared
