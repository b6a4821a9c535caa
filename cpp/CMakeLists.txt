# The core, its kernels and the Python extension. They are not in the top CMakeLists.txt, because
# each `pip install` deletes the objects of the targets that are defined there.

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS core/*.cpp)
add_library(poseseek_core STATIC ${core_sources})
add_library(poseseek::core ALIAS poseseek_core)
target_include_directories(poseseek_core PUBLIC "${CMAKE_CURRENT_SOURCE_DIR}")
target_compile_features(poseseek_core PUBLIC cxx_std_20)
target_link_libraries(poseseek_core PUBLIC Threads::Threads)

# The kernels are always optimised, so that no helper is left out of line for the linker to share
# between instruction sets (.ci/check-symbols verifies this).
file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS kernels/*.cpp)
function(add_kernels isa)
  set(kernels poseseek_kernels_${isa})
  add_library(${kernels} OBJECT ${kernel_sources})
  target_include_directories(${kernels} PRIVATE "${CMAKE_CURRENT_SOURCE_DIR}")
  target_include_directories(${kernels} SYSTEM PRIVATE "${XSIMD_INCLUDE_DIR}")
  target_compile_definitions(${kernels} PRIVATE POSESEEK_KERNEL_ISA=${isa})
  target_compile_options(${kernels} PRIVATE -O3 -fno-exceptions -fno-lto ${ARGN})
  target_sources(poseseek_core PRIVATE $<TARGET_OBJECTS:${kernels}>)
endfunction()

include(CheckCXXSymbolExists)
check_cxx_symbol_exists(__x86_64__ "" POSESEEK_X86)
check_cxx_symbol_exists(__aarch64__ "" POSESEEK_ARM)
if(POSESEEK_X86)
  add_kernels(sse2 -march=x86-64)
  add_kernels(avx2 -march=x86-64-v3)
  add_kernels(avx512 -march=x86-64-v4)
elseif(POSESEEK_ARM)
  add_kernels(neon -Wno-psabi)  # notes on passing arguments between internal functions
else()
  message(FATAL_ERROR "poseseek builds for x86-64 and 64-bit Arm, one architecture at a time")
endif()

if(POSESEEK_PYTHON)
  file(GLOB binding_sources CONFIGURE_DEPENDS bindings/*.cpp)
  pybind11_add_module(_core NO_EXTRAS ${binding_sources})
  target_link_libraries(_core PRIVATE poseseek_core)
  target_compile_options(_core PRIVATE -Os)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
  install(TARGETS _core DESTINATION poseseek)
endif()

add_subdirectory(capi)
