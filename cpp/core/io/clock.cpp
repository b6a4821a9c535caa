#include "core/io/clock.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>

namespace poseseek {
namespace {

constexpr double kMinute = 60, kHour = 3600, kDay = 86400;
constexpr std::size_t kLongestCell = 100;

bool is_digit(char c) { return c >= '0' && c <= '9'; }

struct Digits {
  double value = 0;
  int count = 0;

  double as_fraction() const { return value / std::pow(10.0, count); }
};

// Each `take` moves the text's start past what it finds.
Digits take_digits(std::string_view& text) {
  Digits digits;
  for (; !text.empty() && is_digit(text[0]); text.remove_prefix(1))
    digits = {10 * digits.value + (text[0] - '0'), digits.count + 1};
  return digits;
}

bool take_one_of(std::string_view& text, std::string_view characters) {
  const bool found = !text.empty() && characters.find(text[0]) != characters.npos;
  text.remove_prefix(found);
  return found;
}

double date_seconds(std::string_view text) {
  const Digits first = take_digits(text);
  if (text.starts_with(" day") || text.starts_with(" DAY")) return first.value * kDay;
  if (first.count != 4 || !take_one_of(text, "-/.")) return 0;
  const Digits month = take_digits(text);
  take_one_of(text, "-/.");
  const Digits day = take_digits(text);
  if (month.count > 2 || day.count > 2) return 0;
  const auto date = std::chrono::year(static_cast<int>(first.value)) /
                    static_cast<int>(month.value) / static_cast<int>(day.value);
  if (!date.ok()) return 0;
  return kDay * static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count());
}

// What to add for the text after a clock.
double correction(std::string_view text, double hours) {
  take_one_of(text, " ");
  const char mark = text.empty() ? ' ' : text[0];
  if (take_one_of(text, "AaPp") && take_one_of(text, "Mm"))
    return kHour * (12 * (mark == 'P' || mark == 'p') - 12 * (hours == 12));
  if (!take_one_of(text, "+-")) return 0;
  const Digits zone = take_digits(text);
  take_one_of(text, ":");
  const double minutes = zone.count == 4
                             ? 60 * std::floor(zone.value / 100) + std::fmod(zone.value, 100)
                             : 60 * zone.value + take_digits(text).value;
  return kMinute * (mark == '+' ? -minutes : minutes);
}

}  // namespace

std::optional<double> clock_seconds(std::string_view cell) {
  std::size_t start = cell.find(':');
  if (start == cell.npos || cell.size() > kLongestCell) return std::nullopt;
  while (start && is_digit(cell[start - 1])) --start;
  const std::string_view date = cell.substr(0, start);
  std::string_view text = cell.substr(start);

  Digits fields[4];
  int count = 0;
  do {
    if (!(fields[count++] = take_digits(text)).count) return std::nullopt;
  } while (count < 4 && take_one_of(text, ":"));
  Digits fraction = take_one_of(text, ".,") ? take_digits(text) : Digits{};
  if (count == 4) fraction = {fields[3].value, std::max(fields[3].count, 3)};
  if (count == 2 && !fraction.count) return std::nullopt;

  double seconds = 0;
  for (int field = 0; field < std::min(count, 3); ++field)
    seconds = 60 * seconds + fields[field].value;
  seconds += fraction.as_fraction();
  return date == "-" ? -seconds : date_seconds(date) + seconds + correction(text, fields[0].value);
}

}  // namespace poseseek
