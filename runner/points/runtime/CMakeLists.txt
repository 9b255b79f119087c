# miscue carries the adapters inside itself. The assembler takes each file in as it is.
file(GLOB files CONFIGURE_DEPENDS node/*.cjs python/*.py go/*.go)
add_library(miscue_adapters STATIC ${CMAKE_CURRENT_BINARY_DIR}/carried.cpp)

# Of the JDK, the agent needs only the headers.
find_program(MISCUE_JAVAC javac)
file(REAL_PATH "${MISCUE_JAVAC}" javac)
cmake_path(GET javac PARENT_PATH jdk_programs)
find_path(MISCUE_JVMTI jvmti.h HINTS ${jdk_programs}/../include ENV JAVA_HOME /usr/lib/jvm/default-java PATH_SUFFIXES include)
if(MISCUE_JVMTI)
  add_library(miscue_jvm_agent MODULE)
  miscue_add_unit(miscue_jvm_agent jvm jvm/*.cpp)
  target_include_directories(miscue_jvm_agent SYSTEM PRIVATE ${MISCUE_JVMTI} ${MISCUE_JVMTI}/linux)
  # It must not bring a C++ library of another version into the JVM.
  target_link_options(miscue_jvm_agent PRIVATE -s -static-libstdc++ -static-libgcc LINKER:--exclude-libs,ALL)
  set_target_properties(miscue_jvm_agent PROPERTIES PREFIX "" OUTPUT_NAME agent CXX_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/jvm)
  add_dependencies(miscue_adapters miscue_jvm_agent)
  list(APPEND files ${CMAKE_CURRENT_BINARY_DIR}/jvm/agent.so)
else()
  message(WARNING "There is no JDK, so this miscue will have no points in Java")
endif()

# The labels are global, since the linker for arm64 gives all the local ones of a section one entry in its GOT.
foreach(file ${files})
  string(REGEX MATCH "[^/]+/[^/]+$" name "${file}")
  string(MAKE_C_IDENTIFIER "miscue_${name}" label)
  string(APPEND labels "asm(R\"(.pushsection .rodata\n.globl ${label}, ${label}_end\n"
    "${label}: .incbin \"${file}\"\n${label}_end: .popsection)\");\n"
    "extern \"C\" const char ${label}[], ${label}_end[];\n")
  string(APPEND rows "      {\"${name}\", {${label}, ${label}_end}},\n")
endforeach()
configure_file(carried.cpp.in carried.cpp @ONLY)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/carried.cpp PROPERTIES OBJECT_DEPENDS "${files}")
