find_package(benchmark REQUIRED)

add_executable(miscue_floor floor.c)
target_link_options(miscue_floor PRIVATE -static -s)

add_executable(miscue_bench bench.cpp)
target_link_libraries(miscue_bench PRIVATE miscue_core benchmark::benchmark)
target_compile_definitions(miscue_bench PRIVATE
  MISCUE_PROGRAM="$<TARGET_FILE:miscue>" MISCUE_FLOOR="$<TARGET_FILE:miscue_floor>")
add_dependencies(miscue_bench miscue miscue_floor)
set_target_properties(miscue_bench miscue_floor PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(bench COMMAND miscue_bench USES_TERMINAL)
