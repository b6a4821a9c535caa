#include "core/dispatch.hpp"

#include <atomic>
#include <cctype>
#include <stdexcept>

#include "core/platform.hpp"

namespace poseseek {
namespace {

constexpr int kUnchosen = -1;
std::atomic<int> chosen{kUnchosen};

Isa parse_isa(std::string_view name, const std::string& origin) {
  std::string wanted, names;
  for (const unsigned char letter : name) {
    if (letter != '-') wanted += static_cast<char>(std::tolower(letter));
  }
  for (const Isa isa : available_isas()) {
    if (isa_name(isa) == wanted) return isa;
    names += (names.empty() ? "" : ", ") + isa_name(isa);
  }
  throw std::invalid_argument(origin + " must be one that this CPU runs (" + names + "), got '" +
                              std::string(name) + "'");
}

}  // namespace

std::vector<Isa> available_isas() {
#ifdef __x86_64__
  // Single features, because clang 16 does not know the names of the x86-64 levels.
  std::vector<Isa> isas{Isa::sse2};
  if (!(__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
        __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2"))) {
    return isas;
  }
  isas.push_back(Isa::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
      __builtin_cpu_supports("avx512cd") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    isas.push_back(Isa::avx512);
  }
  return isas;
#else
  return {Isa::neon};
#endif
}

std::string isa_name(Isa isa) {
  constexpr const char* kNames[] = {"sse2", "avx2", "avx512", "neon"};
  return kNames[static_cast<int>(isa)];
}

Isa active_isa() {
  if (chosen == kUnchosen) {
    const std::string forced = environment_variable("POSESEEK_ISA");
    chosen = static_cast<int>(forced.empty() ? available_isas().back()
                                             : parse_isa(forced, "POSESEEK_ISA"));
  }
  return static_cast<Isa>(chosen.load());
}

void set_isa(std::string_view name) {
  chosen = static_cast<int>(parse_isa(name, "the instruction set"));
}

}  // namespace poseseek
