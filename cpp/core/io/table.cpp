#include "core/io/table.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <stdexcept>
#include <unordered_map>

#include "core/io/clock.hpp"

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

// Also takes off no-break spaces, and the NUL and Ctrl-Z with which some programs end a file.
std::string_view trimmed(std::string_view cell) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  const auto is_blank = [](char c) { return c == ' ' || c == '\t' || c == '\0' || c == '\x1A'; };
  while (!cell.empty() && (is_blank(cell.front()) || cell.starts_with(kNoBreakSpace)))
    cell.remove_prefix(is_blank(cell.front()) ? 1 : 2);
  while (!cell.empty() && (is_blank(cell.back()) || cell.ends_with(kNoBreakSpace)))
    cell.remove_suffix(is_blank(cell.back()) ? 1 : 2);
  return cell;
}

bool is_gap(std::string_view cell) {
  std::string word(cell.substr(0, 16));
  for (char& c : word) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  for (const char* known : {"", "-", "--", ".", "?", "na", "n/a", "#n/a", "<na>", "nat", "nil",
                            "null", "none", "missing", "undefined"})
    if (word == known) return true;
  // Microsoft's C library wrote 1.#QNAN, -1.#IND00 and 1,#INF.
  const std::size_t mark = word.find("1.#") != word.npos ? word.find("1.#") : word.find("1,#");
  return mark == 0 || (mark == 1 && word[0] == '-');
}

// Such as 1,058.06, 1.058,06 or 1'058.
bool has_digit_groups(std::string_view cell) {
  const auto is_digit = [](char c) { return c >= '0' && c <= '9'; };
  const std::size_t mark = cell.find_first_not_of("+-0123456789");
  if (mark == 0 || mark == cell.npos || !is_digit(cell[mark - 1])) return false;
  const std::size_t group = cell.find_first_not_of(",.' \xC2\xA0\xE2\x80\xAF\x99", mark);
  return is_digit(cell.back()) && group != mark && group != cell.npos && group + 3 <= cell.size() &&
         std::ranges::all_of(cell.substr(group, 3), is_digit);
}

struct Cell {
  std::string_view text;
  bool is_quoted = false;

  // Inside quotes, two quotes stand for one.
  std::string unescaped() const {
    std::string plain;
    for (std::size_t at = 0; at < text.size(); at += 1 + (is_quoted && text[at] == '"'))
      plain += text[at];
    return plain;
  }
};

// Walks over the cells of a text.
class Cursor {
 public:
  Cursor(std::string_view text, char delimiter)
      : at_(text.data()), end_(at_ + text.size()), delimiter_(delimiter) {}

  // Calls visit(cell) for each cell up to the end of the line.
  template <class Visit>
  void for_cells(Visit visit) {
    skip_padding();
    do {
      visit(take_cell(closing_quote()));
    } while (next_cell());
  }

 protected:
  bool is_spaced() const { return delimiter_ == ' '; }
  bool at_line_end() const { return at_ == end_ || is_break(*at_); }
  bool is_padding(char c) const { return c == ' ' || (c == '\t' && delimiter_ != '\t'); }
  bool ends_cell(const char* p) const {
    return p == end_ || *p == delimiter_ || is_break(*p) || (is_spaced() && *p == '\t');
  }
  void skip_padding() {
    while (at_ != end_ && is_padding(*at_)) ++at_;
  }

  // Steps over a delimiter. Returns whether the line has another cell.
  bool next_cell() {
    if (at_line_end()) return false;
    ++at_;
    skip_padding();
    return !(is_spaced() && at_line_end());
  }

  // The quote that ends the cell at the cursor, or null if quotes do not enclose it.
  const char* closing_quote() const {
    if (at_ == end_ || *at_ != '"') return nullptr;
    const char* quote = std::find(at_ + 1, end_, '"');
    while (end_ - quote > 1 && quote[1] == '"') quote = std::find(quote + 2, end_, '"');
    if (quote == end_) return nullptr;
    const char* after = quote + 1;
    while (!ends_cell(after) && is_padding(*after)) ++after;
    return ends_cell(after) ? quote : nullptr;
  }

  Cell take_cell(const char* closing) {
    const char* const first = at_;
    if (closing) at_ = closing;
    while (!ends_cell(at_)) ++at_;
    return {trimmed(closing ? std::string_view(first + 1, closing) : std::string_view(first, at_)),
            closing != nullptr};
  }

  const char* at_;
  const char* const end_;
  const char delimiter_;
};

class Parser : Cursor {
 public:
  Parser(std::string_view text, const TableLayout& layout)
      : Cursor(text, layout.delimiter), layout_(layout), line_(layout.first_line) {}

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

  bool is_whole_row(std::string_view line) const {
    std::size_t column = 0;
    bool fits = true;
    Cursor(line, delimiter_).for_cells([&](const Cell& cell) {
      const bool is_numeric = column < layout_.kinds.size() && layout_.kinds[column] == 'n';
      fits = fits && (!is_numeric || cell_value(cell.text));
      ++column;
    });
    return fits && column > layout_.kinds.rfind('n');
  }

  // Whether two or more of the lines from the cursor's to that of `closing` are rows already.
  bool would_join_rows(const char* closing) const {
    const char* first = at_;
    while (first != row_start_ && !is_break(first[-1])) --first;
    for (int rows = 0;;) {
      const char* last = std::find_if(first, end_, is_break);
      if (last != first && is_whole_row({first, last}) && ++rows == 2) return true;
      if (last > closing) return false;
      first = last + 1;
    }
  }

  Cell read_cell() {
    const char* closing = closing_quote();
    if (closing && std::any_of(at_, closing, is_break)) {
      if (would_join_rows(closing)) return take_cell(nullptr);
      const auto feeds = std::count(at_, closing, '\n');
      line_ += feeds ? feeds : std::count(at_, closing, '\r');
    }
    return take_cell(closing);
  }

  // A cell that is not a bare number: a gap, or signed with + or U+2212, or with a decimal comma.
  double unusual_number(Size column, std::string_view cell) {
    const std::optional<double> value = cell_value(cell);
    if (!value)
      fail(column, has_digit_groups(cell) ? "numbers without thousands separators" : "a number",
           cell);
    if (!std::isnan(*value)) {
      has_point_ |= cell.find('.') != cell.npos;
      has_comma_ |= cell.find(',') != cell.npos;
    }
    return *value;
  }

  double clock_time(Size column, std::string_view cell) const {
    const std::optional<double> seconds = clock_seconds(cell);
    if (!seconds && !is_gap(cell)) fail(column, "a time such as 14:05:09.25", cell);
    return seconds.value_or(kMissing);
  }

  double label_index(const Cell& cell) {
    const auto [entry, added] = indices_.try_emplace(cell.text, table_.labels.size());
    if (added) table_.labels.push_back(cell.unescaped());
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
      const Cell cell = read_cell();
      value = kMissing;
      if (cell.text.empty()) return false;
      if (kind == 'n') value = unusual_number(column, cell.text);
      if (kind == 'c') value = clock_time(column, cell.text);
      if (kind == 't') value = label_index(cell);
      if (column >= std::ssize(layout_.kinds) && !layout_.allow_surplus)
        fail(column, "at most " + std::to_string(layout_.kinds.size()) + " cells", cell.text);
    }
    // With both marks in one table, 1,234 could be either of two numbers.
    if (has_point_ && has_comma_)
      fail(column, "one decimal mark throughout and no thousands separators",
           {first, std::size_t(at_ - first)});
    return true;
  }

  void read_row() {
    skip_padding();
    if (at_line_end() || is_comment({at_, end_})) return;
    row_start_ = at_;
    const Size columns = std::ssize(layout_.kinds), line = line_;
    row_.clear();
    bool filled = false;
    Size column = 0;
    for (bool more = true; more; ++column) {
      double value;
      filled |= read_value(column, column < columns ? layout_.kinds[column] : '-', value);
      if (column < columns) row_.push_back(value);
      more = next_cell();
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

  const TableLayout& layout_;
  const char* row_start_ = nullptr;
  Size line_;
  bool has_point_ = false;
  bool has_comma_ = false;
  std::vector<double> row_;
  std::unordered_map<std::string_view, std::size_t> indices_;
  Table table_;
};

}  // namespace

std::optional<double> cell_value(std::string_view cell) {
  cell = trimmed(cell);
  if (cell.size() > kLongestNumber) return std::nullopt;
  std::string digits(cell);
  if (digits.starts_with("\xE2\x88\x92")) digits.replace(0, 3, 1, '-');
  std::replace(digits.begin(), digits.end(), ',', '.');
  const char* first = digits.data() + (digits.size() > 1 && digits[0] == '+');
  const char* last = digits.data() + digits.size();
  double value;
  if (read_number(first, last, value) == last && first != last) return value;
  return is_gap(cell) ? std::optional(kMissing) : std::nullopt;
}

bool is_comment(std::string_view line) {
  while (line.starts_with(' ')) line.remove_prefix(1);
  if (!line.starts_with('#')) return false;
  const std::string_view word = line.substr(0, line.find_first_of(" \t,;|\r\n"));
  return !is_gap(word) && !word.ends_with('!') && !word.ends_with('?');
}

std::vector<std::string> split_line(std::string_view line, char delimiter) {
  std::vector<std::string> cells;
  Cursor(line, delimiter).for_cells([&](const Cell& cell) { cells.push_back(cell.unescaped()); });
  return cells;
}

Table parse_table(std::string_view text, const TableLayout& layout, Execution& execution) {
  return Parser(text, layout).parse(execution);
}

}  // namespace poseseek
