// One of an index's files, of which a search needs a piece at a time.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <span>

#include "core/buffer.hpp"

namespace poseseek {

// It is either in memory already, or read from `path`. Reading scattered pieces is about three
// times quicker than mapping their pages anew, and adds nothing to the process's resident memory.
struct StoredFile {
  Size size;
  const std::uint8_t* memory;  // null if it must be read
  std::filesystem::path path{};
};

// One thread's access to such files, in pieces of one size. What a call returns is valid until the
// next. It throws std::filesystem::filesystem_error if the file is gone or has become shorter.
class PieceReader {
 public:
  explicit PieceReader(Size piece_bytes) : piece_bytes_(piece_bytes) {}

  // Bytes that hold the pieces with these rising numbers, each after the `lead` that precede it in
  // the file. The numbers are changed to those that the pieces have there.
  const std::uint8_t* gather(const StoredFile& file, std::span<Size> numbers, Size lead);
  const std::uint8_t* piece(const StoredFile& file, Size number) {
    const std::uint8_t* const bytes = gather(file, {&number, 1}, 0);
    return bytes + number * piece_bytes_;
  }

 private:
  Size piece_bytes_;
  Buffer<std::uint8_t> buffer_;
  const StoredFile* open_ = nullptr;
  std::ifstream stream_;
};

}  // namespace poseseek
