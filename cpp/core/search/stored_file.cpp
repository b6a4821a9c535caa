#include "core/search/stored_file.hpp"

#include <cerrno>

namespace poseseek {

const std::uint8_t* PieceReader::gather(const StoredFile& file, std::span<Size> numbers,
                                        Size lead) {
  if (file.memory) return file.memory;
  errno = 0;
  if (open_ != &file) {
    stream_ = {};
    stream_.rdbuf()->pubsetbuf(nullptr, 0);
    stream_.open(file.path, std::ios::binary);
    open_ = &file;
  }
  const Size most = std::ssize(numbers) * (lead + 1) * piece_bytes_;
  if (most > buffer_.size()) buffer_ = Buffer<std::uint8_t>(std::max(most, 2 * buffer_.size()));
  Size held = 0;
  for (auto next = numbers.begin(); next != numbers.end();) {
    // Pieces that follow one another in the file are read together.
    const Size first = std::max<Size>(0, *next - lead);
    Size stop = first;
    for (; next != numbers.end() && *next - lead <= stop; ++next) {
      stop = *next + 1;
      *next += held - first;
    }
    char* const target = reinterpret_cast<char*>(&buffer_[held * piece_bytes_]);
    if (!stream_.seekg(first * piece_bytes_).read(target, (stop - first) * piece_bytes_)) {
      throw std::filesystem::filesystem_error("cannot read", file.path,
                                              {errno ? errno : EIO, std::generic_category()});
    }
    held += stop - first;
  }
  return buffer_.data();
}

}  // namespace poseseek
