// Wine 8 has no bcryptprimitives.dll, from which extensions written in Rust get random bytes.
#include <windows.h>
// After windows.h, which it needs.
#include <ntsecapi.h>

__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE* data, SIZE_T size) {
  return RtlGenRandom(data, (ULONG)size);
}
