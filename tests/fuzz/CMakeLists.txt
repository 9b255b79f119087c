# Without libFuzzer the sources are only there for clang-tidy.
if(MISCUE_SANITIZE MATCHES fuzzer)
  add_executable(miscue_fuzz)
  target_link_options(miscue_fuzz PRIVATE -fsanitize=fuzzer)
else()
  add_library(miscue_fuzz OBJECT EXCLUDE_FROM_ALL)
endif()
miscue_add_unit(miscue_fuzz fuzz *.cpp)
target_link_libraries(miscue_fuzz PRIVATE miscue_keeper)
