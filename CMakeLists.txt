cmake_minimum_required(VERSION 3.20)
project(poseseek LANGUAGES NONE)
if(WIN32)
  include(cmake/windows.cmake)
endif()
enable_language(CXX)

option(POSESEEK_PYTHON "Build the Python extension" OFF)
option(POSESEEK_TESTS "Build the C++ tests" OFF)
option(POSESEEK_WERROR "Treat warnings as errors" OFF)
set(XSIMD_INCLUDE_DIR "" CACHE PATH "The folder that holds xsimd/xsimd.hpp (version 14)")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include(cmake/dependencies.cmake)

# No implicit fused multiply-add: code that does not ask for one gives the same bits everywhere.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno)
if(POSESEEK_WERROR)
  add_compile_options(-Werror)
endif()

add_subdirectory(cpp)

if(POSESEEK_TESTS)
  enable_testing()
  file(GLOB test_sources CONFIGURE_DEPENDS tests/cpp/test_*.cpp)
  foreach(source IN LISTS test_sources)
    get_filename_component(name "${source}" NAME_WE)
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE poseseek_core)
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
  # It counts allocations, which on Windows it could not see in a shared library.
  target_sources(test_capi PRIVATE cpp/capi/poseseek.cpp)
  target_include_directories(test_capi PRIVATE cpp/capi/include)
  target_compile_definitions(test_capi PRIVATE POSESEEK_BUILDING)
endif()
