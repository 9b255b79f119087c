file(GLOB examples CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/examples ${PROJECT_SOURCE_DIR}/examples/*/scenario.yaml)
list(TRANSFORM examples REPLACE "(.*)/.*" "\"\\1\"")
list(JOIN examples "," examples)

miscue_add_tests(example_tests)
target_compile_definitions(example_tests PRIVATE "MISCUE_EXAMPLES=${examples}")
