# The examples build themselves, with the Makefile. This holds their C++ to the project's warnings and to clang-tidy.
file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(miscue_examples OBJECT ${sources})
