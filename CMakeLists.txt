cmake_minimum_required(VERSION 3.25)
project(miscue VERSION 0.1.0 LANGUAGES C CXX)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  message(FATAL_ERROR "miscue needs Linux: it is built on seccomp and ptrace")
endif()
if(NOT IS_DIRECTORY ${PROJECT_SOURCE_DIR}/runner/linux/${CMAKE_SYSTEM_PROCESSOR})
  message(FATAL_ERROR "miscue runs on x86-64 and arm64 only: runner/linux has no folder for ${CMAKE_SYSTEM_PROCESSOR}")
endif()

option(MISCUE_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(MISCUE_UNITY "Compile several sources as one, which is faster from scratch" ON)
option(MISCUE_WERROR "Treat warnings as errors" OFF)
set(MISCUE_SANITIZE "" CACHE STRING "What to pass to -fsanitize=, such as address,undefined")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# Designated initialisers leave fields to their defaults on purpose.
add_compile_options(-Wall -Wextra -Wpedantic -Wno-missing-field-initializers $<$<BOOL:${MISCUE_WERROR}>:-Werror>
                    -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections)
include_directories(${PROJECT_SOURCE_DIR})

find_package(PkgConfig REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Boost 1.81 CONFIG REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(RE2 REQUIRED re2)
pkg_check_modules(SPDLOG REQUIRED spdlog)
pkg_check_modules(YAML_CPP REQUIRED yaml-cpp)
pkg_check_modules(SECCOMP REQUIRED IMPORTED_TARGET libseccomp)
# By name and not by file, so that a static link takes the archive.
set_target_properties(PkgConfig::SECCOMP PROPERTIES INTERFACE_LINK_LIBRARIES "${SECCOMP_LDFLAGS}")

# For function and line points.
pkg_check_modules(LIBDW REQUIRED libdw)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  pkg_check_modules(CAPSTONE REQUIRED capstone)
endif()
find_library(LIBIBERTY iberty REQUIRED)

# miscue starts itself once for each run, and loading shared libraries would take most of a short run's time.
# Not every system has all the archives, and that of elfutils 0.192, as in Debian 13, lacks some of its own functions.
include(CheckSourceCompiles)
block()
  set(CMAKE_REQUIRED_LIBRARIES -static ${YAML_CPP_LDFLAGS} ${LIBDW_STATIC_LDFLAGS})
  check_source_compiles(CXX "#include <elfutils/libdw.h>\nint main() { return dwarf_end(dwarf_begin(0, DWARF_C_READ)); }"
    MISCUE_HAS_ARCHIVES)
endblock()
include(CMakeDependentOption)
cmake_dependent_option(MISCUE_STATIC "Link miscue statically" ON "MISCUE_HAS_ARCHIVES;NOT MISCUE_SANITIZE" OFF)

# miscue_add_unit(TARGET NAME GLOBS...): sources that are compiled as one file. Most of the compiler's time goes to the
# libraries' templates, which a unit pays for once. So names in the unnamed namespaces of a unit must differ.
function(miscue_add_unit target name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${MISCUE_UNITY} UNITY_BUILD_MODE GROUP)
  set_source_files_properties(${sources} TARGET_DIRECTORY ${target} PROPERTIES UNITY_GROUP ${name})
endfunction()

# miscue_link_statically(TARGET): for a program whose start must be quick. See fixture/base/static_link.cpp.
function(miscue_link_statically target)
  target_link_options(${target} PRIVATE -static -no-pie
    LINKER:--eh-frame-hdr,--wrap=__register_frame_info,--wrap=__deregister_frame_info)
endfunction()

add_subdirectory(fixture)
add_subdirectory(runner)
add_subdirectory(scenarios)

if(MISCUE_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
