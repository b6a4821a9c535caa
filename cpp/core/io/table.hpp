// The one grammar of delimited text, for headers and rows, in files and in streams.
//
// A cell is a number, a gap or a word. Numbers may have a decimal comma. A gap is an empty cell, a
// value that is not finite, or a word by which programs say so, such as NA or 1.#QNAN.
//
// Quotes around a whole cell let it hold delimiters and line breaks. Any other quote is an ordinary
// character, and so are two that would join rows which are whole by themselves.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/parallel.hpp"

namespace poseseek {

struct TableLayout {
  // A space stands for any run of spaces and tabs.
  char delimiter = ',';
  // A letter per column: 'n' for a number, 'c' for a clock's time (see clock.hpp), 't' for text,
  // '-' for one that is passed over.
  std::string kinds;
  // Whether further cells are passed over. Otherwise one that holds anything is an error.
  bool allow_surplus = false;
  Size first_line = 1;
  // Short rows are padded, so a small text could otherwise ask for any amount of memory.
  Size max_values = 0;
};

struct Table {
  // (rows, columns). Empty, absent and non-finite cells are NaN; text is an index into `labels`.
  std::vector<double> values;
  std::vector<std::string> labels;
  // Per row: its line, and how many cells it has, empty ones included.
  std::vector<std::int64_t> lines;
  std::vector<std::int64_t> cells;
};

// A cell's number, NaN for a gap, or nothing for a word.
std::optional<double> cell_value(std::string_view cell);

// Whether a line starts with #, other than in a spreadsheet's #N/A or #DIV/0!.
bool is_comment(std::string_view line);

// The cells of one line, without their padding and quotes.
std::vector<std::string> split_line(std::string_view line, char delimiter);

// Skips blank rows and comments. Throws std::invalid_argument, with the line and column, for a row
// that does not fit the layout.
Table parse_table(std::string_view text, const TableLayout& layout, Execution& execution);

}  // namespace poseseek
