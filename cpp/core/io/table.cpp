#include "core/io/table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <stdexcept>
#include <unordered_map>

namespace poseseek {
namespace {

constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();
constexpr std::size_t kLongestNumber = 400;

bool is_break(char c) { return c == '\n' || c == '\r'; }

// The end of the number that starts at `first`, or `first` if none does.
const char* read_number(const char* first, const char* last, double& value) {
#ifdef __cpp_lib_to_chars
  value = kMissing;  // stays so if the number is out of range
  const char* end = std::from_chars(first, last, value).ptr;
#else
  const std::string digits(
      first, std::find_if(first, last, [](char c) { return c <= ' ' || c == ',' || c == ';'; }));
  char* stop = nullptr;
  value = std::strtod(digits.c_str(), &stop);
  const char* end = first + (stop - digits.c_str());
#endif
  if (!std::isfinite(value)) value = kMissing;
  return end;
}

bool means_missing(std::string_view cell) {
  std::string word(cell.substr(0, 12));
  for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  for (const char* known : {"na", "n/a", "#n/a", "<na>", "null", "none", "-", "-1.#ind", "1.#qnan"})
    if (word == known) return true;
  return false;
}

class Parser {
 public:
  Parser(std::string_view text, const TableLayout& layout)
      : at_(text.data()),
        end_(at_ + text.size()),
        layout_(layout),
        spaced_(layout.delimiter == ' '),
        line_(layout.first_line) {}

  Table parse(Execution& execution) {
    const char* const start = at_;
    for (; at_ != end_; next_line()) {
      if (line_ % 1024 == 0) execution.checkpoint();
      read_row();
      if (table_.lines.size() == 16 && table_.lines.back() == line_) reserve(at_ - start);
    }
    return std::move(table_);
  }

 private:
  // The first rows tell how many values the rest of the text will give.
  void reserve(Size bytes_read) {
    const double growth = 1.1 + 1.1 * static_cast<double>(end_ - at_) / bytes_read;
    const double most = std::min<double>(layout_.max_values, end_ - at_);
    table_.values.reserve(static_cast<std::size_t>(std::min(table_.values.size() * growth, most)));
  }

  bool at_line_end() const { return at_ == end_ || is_break(*at_); }
  bool is_padding(char c) const { return c == ' ' || (c == '\t' && layout_.delimiter != '\t'); }
  bool ends_cell(const char* p) const {
    return p == end_ || *p == layout_.delimiter || is_break(*p) || (spaced_ && *p == '\t');
  }
  // A spreadsheet's #N/A or #DIV/0! is a cell.
  bool at_comment() const {
    if (*at_ != '#') return false;
    const char* last = at_;
    while (!ends_cell(last) && *last != ' ') ++last;
    return std::string_view(at_, last - at_) != "#N/A" && last[-1] != '!' && last[-1] != '?';
  }
  void skip_padding() {
    while (at_ != end_ && is_padding(*at_)) ++at_;
  }

  // A line ends in LF, CR, CR LF or CR CR LF.
  void next_line() {
    while (!at_line_end()) ++at_;
    const std::string_view rest(at_, end_ - at_);
    at_ += rest.starts_with("\r\r\n") ? 3 : rest.starts_with("\r\n") ? 2 : !rest.empty();
    ++line_;
  }

  [[noreturn]] void fail(Size column, const std::string& expected, std::string_view cell) const {
    std::string shown(cell.substr(0, 40));
    for (char& c : shown) c = c < ' ' || c > '~' ? '?' : c;
    throw std::invalid_argument("line " + std::to_string(line_) + ", column " +
                                std::to_string(column + 1) + ": expected " + expected + ", got '" +
                                shown + "'");
  }

  // The next cell without its padding and quotes.
  std::string_view read_cell(Size column) {
    const char* first = at_;
    if (at_ != end_ && *at_ == '"') {
      for (++at_; at_ != end_; ++at_) {
        line_ += *at_ == '\n';
        if (*at_ == '"' && (++at_ == end_ || *at_ != '"')) {
          const std::string_view quoted(first + 1, at_ - first - 2);
          if (!spaced_) skip_padding();
          if (ends_cell(at_)) return quoted;
          break;
        }
      }
      fail(column, "a closing quote at the end of the cell", {first, std::size_t(at_ - first)});
    }
    while (!ends_cell(at_)) ++at_;
    const char* last = at_;
    while (last != first && is_padding(last[-1])) --last;
    return {first, std::size_t(last - first)};
  }

  // A cell that is not a bare number: missing, signed with + or U+2212, or with a decimal comma.
  double unusual_number(Size column, std::string_view cell) {
    if (means_missing(cell)) return kMissing;
    std::string digits(cell.substr(0, kLongestNumber));
    if (digits.starts_with("\xE2\x88\x92")) digits.replace(0, 3, 1, '-');
    const bool has_comma = digits.find(',') != digits.npos;
    has_point_ |= digits.find('.') != digits.npos;
    std::replace(digits.begin(), digits.end(), ',', '.');
    const char* first = digits.data() + (digits.size() > 1 && digits[0] == '+');
    const char* last = digits.data() + digits.size();
    double value;
    if (cell.size() > kLongestNumber || read_number(first, last, value) != last)
      fail(column, "a number", cell);
    has_comma_ |= has_comma;
    return value;
  }

  double label_index(std::string_view cell) {
    const auto [entry, added] = indices_.try_emplace(cell, table_.labels.size());
    if (added) table_.labels.emplace_back(cell);
    return static_cast<double>(entry->second);
  }

  // Returns whether the cell held anything.
  bool read_value(Size column, char kind, double& value) {
    const char* const first = at_;
    if (kind == 'n') {
      const char* last = read_number(at_, end_, value);
      if (last != first && ends_cell(last)) {
        at_ = last;
        if (!has_point_) has_point_ = std::find(first, last, '.') != last;
      }
    }
    if (at_ == first) {
      const std::string_view cell = read_cell(column);
      value = kMissing;
      if (cell.empty()) return false;
      if (kind == 'n') value = unusual_number(column, cell);
      if (kind == 't') value = label_index(cell);
      if (kind == 0)
        fail(column, "at most " + std::to_string(layout_.kinds.size()) + " cells", cell);
    }
    // With both marks in one table, 1,234 could be either of two numbers.
    if (has_point_ && has_comma_)
      fail(column, "one decimal mark throughout and no thousands separators",
           {first, std::size_t(at_ - first)});
    return true;
  }

  void read_row() {
    skip_padding();
    if (at_line_end() || at_comment()) return;
    const Size columns = std::ssize(layout_.kinds), line = line_;
    row_.clear();
    bool filled = false;
    Size column = 0;
    for (bool more = true; more; ++column) {
      double value;
      filled |=
          read_value(column, column < columns ? layout_.kinds[column] : layout_.surplus, value);
      if (column < columns) row_.push_back(value);
      more = !at_line_end();
      at_ += more;
      skip_padding();
      if (spaced_ && at_line_end()) more = false;
    }
    if (!filled) return;
    const Size size = std::ssize(table_.values) + columns;
    if (size > layout_.max_values)
      throw std::invalid_argument("line " + std::to_string(line) +
                                  ": the rows hold far fewer than " + std::to_string(columns) +
                                  " cells each");
    table_.values.insert(table_.values.end(), row_.begin(), row_.end());
    table_.values.resize(size, kMissing);
    table_.lines.push_back(line);
    table_.cells.push_back(column);
  }

  const char* at_;
  const char* const end_;
  const TableLayout& layout_;
  const bool spaced_;
  Size line_;
  bool has_point_ = false;
  bool has_comma_ = false;
  std::vector<double> row_;
  std::unordered_map<std::string_view, std::size_t> indices_;
  Table table_;
};

}  // namespace

Table parse_table(std::string_view text, const TableLayout& layout, Execution& execution) {
  return Parser(text, layout).parse(execution);
}

}  // namespace poseseek
