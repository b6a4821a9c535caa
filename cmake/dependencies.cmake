# Finds threads, xsimd, and for the extension Python and pybind11.

find_package(Threads REQUIRED)
if(POSESEEK_PYTHON)
  find_package(Python 3.10 REQUIRED COMPONENTS Development.Module OPTIONAL_COMPONENTS Interpreter)
  find_package(pybind11 CONFIG REQUIRED)
endif()

if(NOT XSIMD_INCLUDE_DIR)
  find_package(xsimd 14 CONFIG QUIET)
  if(xsimd_FOUND)
    get_target_property(XSIMD_INCLUDE_DIR xsimd INTERFACE_INCLUDE_DIRECTORIES)
  endif()
endif()
if(NOT XSIMD_INCLUDE_DIR)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(
    COMMAND "${Python_EXECUTABLE}" -c
            "import importlib.util as u; print(u.find_spec('pythran').submodule_search_locations[0])"
    OUTPUT_VARIABLE XSIMD_INCLUDE_DIR OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT EXISTS "${XSIMD_INCLUDE_DIR}/xsimd/xsimd.hpp")
  message(FATAL_ERROR "xsimd was not found: install xsimd 14 or pythran 0.19, or pass -DXSIMD_INCLUDE_DIR")
endif()

# pip unpacks the build's requirements into a new temporary folder each time. Headers at a new path
# would have everything compiled again, so the compiler gets copies, which change only if they differ.
if(SKBUILD)
  set(copies "${PROJECT_BINARY_DIR}/headers")
  function(copy_headers folder library)
    file(GLOB_RECURSE headers RELATIVE "${folder}" "${folder}/${library}/*")
    foreach(header IN LISTS headers)
      configure_file("${folder}/${header}" "${copies}/${header}" COPYONLY)
    endforeach()
  endfunction()
  copy_headers("${XSIMD_INCLUDE_DIR}" xsimd)
  copy_headers("${pybind11_INCLUDE_DIR}" pybind11)
  set(XSIMD_INCLUDE_DIR "${copies}")
  set_property(TARGET pybind11::pybind11_headers PROPERTY INTERFACE_INCLUDE_DIRECTORIES "${copies}")
endif()
