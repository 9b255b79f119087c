find_package(GTest REQUIRED)
include(GoogleTest)

# Tests spend their time in other processes, and optimising them would only slow the build.
set(MISCUE_TEST_FLAGS -O0)
set(MISCUE_PROGRAMS_DIR ${CMAKE_CURRENT_BINARY_DIR}/programs)

add_library(miscue_test_support STATIC support/sandbox.cpp)
target_link_libraries(miscue_test_support PUBLIC miscue_core GTest::gmock GTest::gtest_main)
target_compile_options(miscue_test_support PUBLIC ${MISCUE_TEST_FLAGS})
target_compile_definitions(miscue_test_support PUBLIC MISCUE_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
  MISCUE_GO_CACHE="${CMAKE_CURRENT_BINARY_DIR}/go-cache"
  PRIVATE MISCUE_PROGRAMS_DIR="${MISCUE_PROGRAMS_DIR}" MISCUE_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

# miscue_add_tests(NAME): a GoogleTest program of the folder's sources, each test a CTest test labelled NAME. Tests find
# the packages of package.json in $SOURCE/tests/node_modules, where tests/run installs them.
function(miscue_add_tests name)
  add_executable(${name})
  miscue_add_unit(${name} ${name} *.cpp)
  target_link_libraries(${name} PRIVATE miscue_test_support miscue_runner)
  # An emulator of single programs has no ptrace, so a cross-build's tests run only on a whole machine.
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR} CROSSCOMPILING_EMULATOR "")
  add_dependencies(${name} miscue)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS ${name})
endfunction()

add_subdirectory(scenario)
add_subdirectory(fixture)
add_subdirectory(dialects)
add_subdirectory(runner)
add_subdirectory(safety)
add_subdirectory(verdicts)
add_subdirectory(points)
add_subdirectory(runtimes)
add_subdirectory(hunt)
add_subdirectory(examples)
add_subdirectory(docs)
add_subdirectory(bench)
add_subdirectory(fuzz)
