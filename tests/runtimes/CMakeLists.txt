miscue_add_tests(runtime_tests)
target_compile_definitions(runtime_tests PRIVATE MISCUE_GO_CACHE="${CMAKE_CURRENT_BINARY_DIR}/go-cache")
