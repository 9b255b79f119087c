# The programs that the tests trace.
foreach(program calls claim)
  add_executable(program_${program} programs/${program}.c)
  target_link_libraries(program_${program} PRIVATE Threads::Threads)
  set_target_properties(program_${program} PROPERTIES OUTPUT_NAME ${program} RUNTIME_OUTPUT_DIRECTORY ${MISCUE_PROGRAMS_DIR})
endforeach()
target_link_options(program_calls PRIVATE -static)

miscue_add_tests(runner_tests)
add_dependencies(runner_tests program_calls program_claim)
