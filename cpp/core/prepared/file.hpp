// An exported file holds one Description. All numbers are little-endian.
//
//   file:         "POSESEEK", the version (32 bits), a description, and the CRC-32 of all before it
//   description:  a count (64 bits), and so many times a name (as a text), a type (8 bits), a value
//   value:        a count (64 bits), and so many bytes of UTF-8 (type 0), 64-bit integers (1),
//                 floats (2), doubles (3) or descriptions (4)
#pragma once

#include <cstdint>

#include "core/prepared/description.hpp"

namespace poseseek::prepared {

// Raise it whenever the core would read an earlier file differently, or not at all.
inline constexpr std::uint32_t kFileVersion = 1;
inline constexpr std::string_view kFileMark = "POSESEEK";

std::string encode(const Description& description);
// Throws std::invalid_argument unless the bytes are a whole file of this version.
Description decode(std::string_view file);

// The CRC-32 of zip and PNG.
std::uint32_t checksum(std::string_view bytes);

}  // namespace poseseek::prepared
