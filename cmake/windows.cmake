# The compiler and its options on Windows. Included before C++ is enabled, so that a missing or
# unsuitable compiler gets advice in place of CMake's own error.

string(CONCAT advice
  "On Windows, poseseek is built with MinGW-w64's g++ 12 or later. Install MSYS2 from msys2.org, "
  "run `pacman -S mingw-w64-ucrt-x86_64-gcc` in it, and add C:\\msys64\\ucrt64\\bin to PATH. "
  "If CXX is set, it must name that g++.")

# CMake would prefer Visual Studio's compiler, which lacks __int128 and vector extensions.
if(NOT CMAKE_CXX_COMPILER AND "$ENV{CXX}" STREQUAL "")
  find_program(CMAKE_CXX_COMPILER g++)
  if(NOT CMAKE_CXX_COMPILER)
    message(FATAL_ERROR "There is no g++ on PATH. ${advice}")
  endif()
endif()
enable_language(CXX)
if(NOT MINGW OR NOT CMAKE_SIZEOF_VOID_P EQUAL 8 OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "${CMAKE_CXX_COMPILER} cannot build this. ${advice}")
endif()

# g++ aligns the stack to 16 bytes here, but moves AVX values to and from it with instructions that
# need 32 or 64. This has the assembler use their unaligned twins.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  add_compile_options(-Wa,-muse-unaligned-vector-move)
endif()
# The compiler's own libraries are linked in, so that none of its DLLs has to be shipped.
add_link_options(-static)
