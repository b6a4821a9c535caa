# The C library, and its package for find_package(poseseek). docs/embedding.md describes both.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(STRINGS "${PROJECT_SOURCE_DIR}/python/poseseek/__init__.py" version REGEX "^__version__")
string(REGEX MATCH "([0-9]+\\.[0-9]+)\\.[0-9]+" version "${version}")
set(interface_version ${CMAKE_MATCH_1})

add_library(poseseek SHARED poseseek.cpp)
add_library(poseseek::poseseek ALIAS poseseek)
set_target_properties(poseseek PROPERTIES VERSION ${version} SOVERSION ${interface_version})
target_compile_definitions(poseseek PRIVATE POSESEEK_BUILDING)
target_include_directories(poseseek PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(poseseek PRIVATE poseseek_core)
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The standard library's templates would otherwise be exported too.
  file(CONFIGURE OUTPUT exports.map CONTENT "{ global: poseseek_*; local: *; };\n")
  target_link_options(poseseek PRIVATE
    "LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map")
endif()

# A wheel does not hold it. From a wheel's build folder, `--component c` installs it.
set(component COMPONENT c)
if(POSESEEK_PYTHON)
  list(APPEND component EXCLUDE_FROM_ALL)
  if(NOT POSESEEK_TESTS)
    set_target_properties(poseseek PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/poseseek)
install(TARGETS poseseek EXPORT poseseek
  LIBRARY ${component} RUNTIME ${component} ARCHIVE ${component}
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES include/poseseek.h TYPE INCLUDE ${component})
install(EXPORT poseseek NAMESPACE poseseek:: FILE poseseekConfig.cmake DESTINATION ${package}
  ${component})
write_basic_package_version_file(poseseekConfigVersion.cmake
  VERSION ${version} COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/poseseekConfigVersion.cmake DESTINATION ${package}
  ${component})
