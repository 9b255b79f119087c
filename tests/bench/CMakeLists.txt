find_package(benchmark REQUIRED)

foreach(program floor loop)
  add_executable(miscue_${program} ${program}.c)
  target_link_options(miscue_${program} PRIVATE -static -s)
endforeach()

add_executable(miscue_bench)
miscue_add_unit(miscue_bench bench *.cpp)
target_link_libraries(miscue_bench PRIVATE miscue_runner miscue::point benchmark::benchmark_main)
target_compile_definitions(miscue_bench PRIVATE MISCUE_SOURCE_DIR="${PROJECT_SOURCE_DIR}" MISCUE_PROGRAM="$<TARGET_FILE:miscue>"
  MISCUE_FLOOR="$<TARGET_FILE:miscue_floor>" MISCUE_LOOP="$<TARGET_FILE:miscue_loop>")
add_dependencies(miscue_bench miscue miscue_floor miscue_loop)
set_target_properties(miscue_bench miscue_floor miscue_loop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

add_custom_target(bench COMMAND miscue_bench USES_TERMINAL)
