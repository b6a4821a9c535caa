#include "core/prepared/file.hpp"

#include <array>
#include <bit>
#include <cstring>
#include <stdexcept>

namespace poseseek::prepared {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(Size) == 8);

// Limits the reader's recursion. No model comes near it.
constexpr int kDeepest = 8;

template <class T>
void put(std::string& file, T number) {
  file.append(reinterpret_cast<const char*>(&number), sizeof number);
}

void put_description(std::string& file, const Description& description);

template <class Items>
void put_items(std::string& file, const Items& items) {
  put<std::uint64_t>(file, items.size());
  if constexpr (std::is_same_v<Items, std::vector<Description>>) {
    for (const Description& each : items) put_description(file, each);
  } else if (!items.empty()) {
    file.append(reinterpret_cast<const char*>(items.data()), items.size() * sizeof items[0]);
  }
}

void put_description(std::string& file, const Description& description) {
  put<std::uint64_t>(file, description.values.size());
  for (const auto& [name, value] : description.values) {
    put_items(file, name);
    put(file, static_cast<std::uint8_t>(value.index()));
    std::visit([&](const auto& items) { put_items(file, items); }, value);
  }
}

// It allocates only for bytes that are there, so a false count costs no memory.
class Reader {
 public:
  explicit Reader(std::string_view bytes) : left_(bytes) {}

  bool is_done() const { return left_.empty(); }

  template <class T>
  T number() {
    T found;
    std::memcpy(&found, take(1, sizeof found).data(), sizeof found);
    return found;
  }

  Description description(int depth = 0) {
    expect(depth <= kDeepest, "its parts", "are nested too deeply");
    Description found;
    for (auto count = number<std::uint64_t>(); count > 0; --count) {
      std::string name = items<std::string>();
      found.set(std::move(name), value(depth));
    }
    return found;
  }

 private:
  std::string_view take(std::uint64_t count, std::size_t size) {
    expect(count <= left_.size() / size, "a value", "reaches past the end");
    const std::string_view taken = left_.substr(0, count * size);
    left_.remove_prefix(taken.size());
    return taken;
  }

  template <class Items>
  Items items() {
    const auto count = number<std::uint64_t>();
    const std::string_view bytes = take(count, sizeof(typename Items::value_type));
    Items found(count, typename Items::value_type{});
    if (count > 0) std::memcpy(found.data(), bytes.data(), bytes.size());
    return found;
  }

  Value value(int depth) {
    const auto type = number<std::uint8_t>();
    if (type == 0) return items<std::string>();
    if (type == 1) return items<std::vector<Size>>();
    if (type == 2) return items<std::vector<float>>();
    if (type == 3) return items<std::vector<double>>();
    expect(type == 4, "a value", "has an unknown type");
    std::vector<Description> parts;
    for (auto count = number<std::uint64_t>(); count > 0; --count) {
      parts.push_back(description(depth + 1));
    }
    return parts;
  }

  std::string_view left_;
};

}  // namespace

std::uint32_t checksum(std::string_view bytes) {
  static constexpr auto kTable = [] {
    std::array<std::uint32_t, 256> table{};
    for (std::uint32_t byte = 0; byte < table.size(); ++byte) {
      std::uint32_t rest = byte;
      for (int bit = 0; bit < 8; ++bit) rest = rest >> 1 ^ (rest & 1 ? 0xEDB88320 : 0);
      table[byte] = rest;
    }
    return table;
  }();
  std::uint32_t rest = ~0u;
  for (const char byte : bytes) rest = rest >> 8 ^ kTable[static_cast<std::uint8_t>(rest ^ byte)];
  return ~rest;
}

std::string encode(const Description& description) {
  std::string file(kFileMark);
  put(file, kFileVersion);
  put_description(file, description);
  put(file, checksum(file));
  return file;
}

Description decode(std::string_view file) {
  if (!file.starts_with(kFileMark)) {
    throw std::invalid_argument("it is not an exported model: make one with `poseseek export`");
  }
  const std::string_view checked = file.substr(0, file.size() - sizeof(std::uint32_t));
  if (checked.size() < kFileMark.size() ||
      Reader(file.substr(checked.size())).number<std::uint32_t>() != checksum(checked)) {
    throw std::invalid_argument("it is damaged or incomplete: its checksum is wrong");
  }
  Reader reader(checked.substr(kFileMark.size()));
  if (const auto version = reader.number<std::uint32_t>(); version != kFileVersion) {
    throw std::invalid_argument("it has format version " + std::to_string(version) +
                                ", and this library reads " + std::to_string(kFileVersion) +
                                ": export it with the same release of poseseek");
  }
  Description found = reader.description();
  expect(reader.is_done(), "its description", "is followed by other bytes");
  return found;
}

}  // namespace poseseek::prepared
