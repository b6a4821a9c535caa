// Rows of numbers in delimited text: the body of every text format that poseseek reads.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "core/parallel.hpp"

namespace poseseek {

struct TableLayout {
  // A space stands for any run of spaces and tabs.
  char delimiter = ',';
  // A letter per column: 'n' for a number, 't' for text, '-' for one that is passed over.
  std::string kinds;
  // The kind of any further cell: '-', or 0 if one that holds anything is an error.
  char surplus = 0;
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

// Skips blank rows and comments (#). Cells may be quoted, and numbers may have a decimal comma.
// Throws std::invalid_argument, with the line and column, for anything else.
Table parse_table(std::string_view text, const TableLayout& layout, Execution& execution);

}  // namespace poseseek
