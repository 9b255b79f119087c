# The programs that the tests stop in. The debug build is at a fixed address, and the optimised one anywhere.
set(places ${CMAKE_CURRENT_SOURCE_DIR}/programs/places.cpp ${CMAKE_CURRENT_SOURCE_DIR}/programs/${CMAKE_SYSTEM_PROCESSOR}.s)
# On arm64 they sign their return addresses, have landing pads, and do their atomic operations with exclusive pairs.
set(hardening $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},aarch64>:-mbranch-protection=standard$<SEMICOLON>-mno-outline-atomics>)
foreach(build debug optimised)
  set(program ${MISCUE_PROGRAMS_DIR}/places_${build})
  set(flags $<IF:$<STREQUAL:${build},debug>,-O0$<SEMICOLON>-no-pie,-O2$<SEMICOLON>-pie>)
  add_custom_command(OUTPUT ${program} DEPENDS ${places} COMMAND_EXPAND_LISTS VERBATIM
    COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -g -fPIE "${flags}" "${hardening}" -pthread ${places} -o ${program})
  list(APPEND programs ${program})
endforeach()
add_custom_target(program_places DEPENDS ${programs})

# This holds the source to the project's warnings and to clang-tidy.
add_library(program_places_checked OBJECT EXCLUDE_FROM_ALL programs/places.cpp)

add_library(program_plugin MODULE programs/plugin.c)
set_target_properties(program_plugin PROPERTIES OUTPUT_NAME plugin LIBRARY_OUTPUT_DIRECTORY ${MISCUE_PROGRAMS_DIR})
# The loader enforces landing pads only if every part has them, and the compiler's start-up files may not.
target_compile_options(program_plugin PRIVATE "${hardening}")
target_link_options(program_plugin PRIVATE -nostartfiles)

add_executable(program_kernel programs/kernel.c)
set_target_properties(program_kernel PROPERTIES OUTPUT_NAME kernel RUNTIME_OUTPUT_DIRECTORY ${MISCUE_PROGRAMS_DIR})
target_link_options(program_kernel PRIVATE -static)

# The clients, as their users would link them.
add_executable(program_marks programs/marks.c)
set_target_properties(program_marks PROPERTIES OUTPUT_NAME marks C_STANDARD 99 C_EXTENSIONS OFF)
target_link_libraries(program_marks PRIVATE miscue::point Threads::Threads)
add_executable(program_fixture_user programs/fixture_user.cpp)
set_target_properties(program_fixture_user PROPERTIES OUTPUT_NAME fixture_user)
target_compile_options(program_fixture_user PRIVATE ${MISCUE_TEST_FLAGS})
target_link_libraries(program_fixture_user PRIVATE miscue::gtest GTest::gtest_main)
set_target_properties(program_marks program_fixture_user PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${MISCUE_PROGRAMS_DIR})

miscue_add_tests(point_tests)
add_dependencies(point_tests program_places program_plugin program_kernel program_marks program_fixture_user)
