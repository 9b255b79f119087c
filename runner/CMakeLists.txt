# One run, and all that lies below it.
add_library(miscue_keeper STATIC log/log.cpp)
miscue_add_unit(miscue_keeper model model/*.cpp secrets/*.cpp verdict/*.cpp)
miscue_add_unit(miscue_keeper linux linux/*.cpp linux/tracer/*.cpp linux/breakpoints/*.cpp linux/blocked/*.cpp
  linux/${CMAKE_SYSTEM_PROCESSOR}/*.cpp)
miscue_add_unit(miscue_keeper points points/*.cpp points/*/*.cpp)
miscue_add_unit(miscue_keeper code points/code/*.cpp points/runtime/*.cpp)
miscue_add_unit(miscue_keeper scenario scenario/*.cpp)
miscue_add_unit(miscue_keeper run run/*.cpp run/scheduler/*.cpp)
# These two pay for the templates of Asio, which nothing else needs.
miscue_add_unit(miscue_keeper asio linux/launch.cpp points/named/browser.cpp)
add_subdirectory(points/runtime)
pkg_check_modules(ZLIB REQUIRED zlib)
target_include_directories(miscue_keeper SYSTEM PRIVATE ${RE2_INCLUDE_DIRS} ${SPDLOG_INCLUDE_DIRS} ${ZLIB_INCLUDE_DIRS})
target_compile_definitions(miscue_keeper PUBLIC MISCUE_VERSION="${PROJECT_VERSION}"
  PRIVATE BOOST_PROCESS_USE_STD_FS BOOST_PROCESS_V2_USE_STD_FS SPDLOG_FMT_EXTERNAL FMT_HEADER_ONLY)
target_link_libraries(miscue_keeper PUBLIC miscue_core Boost::headers PRIVATE miscue_adapters PkgConfig::SECCOMP ${YAML_CPP_LIBRARIES}
  ${ZLIB_LDFLAGS} ${LIBDW_STATIC_LIBRARIES} ${CAPSTONE_LIBRARIES} ${LIBIBERTY})

# From 1.86 on, Boost.Process is a compiled library.
if(Boost_VERSION VERSION_GREATER_EQUAL 1.86)
  set(Boost_USE_STATIC_LIBS ${MISCUE_STATIC})
  find_package(Boost CONFIG REQUIRED COMPONENTS process)
  target_link_libraries(miscue_keeper PRIVATE Boost::process)
endif()

# miscue carries the agents' interpreter inside itself. It is apart so that the fuzzer need not build that.
set(interpreter ${PROJECT_BINARY_DIR}/fixture/miscue_interpreter)
add_library(miscue_carrier STATIC run/carrier/interpreter.cpp)
target_link_libraries(miscue_carrier PRIVATE miscue_core)
add_dependencies(miscue_carrier miscue_interpreter)
set_source_files_properties(run/carrier/interpreter.cpp PROPERTIES
  COMPILE_DEFINITIONS "MISCUE_INTERPRETER=\"${interpreter}\"" OBJECT_DEPENDS ${interpreter})

# All that is built on whole runs.
add_library(miscue_runner STATIC)
miscue_add_unit(miscue_runner report evidence/*.cpp report/*.cpp)
miscue_add_unit(miscue_runner hunt commands/trace/*.cpp commands/hunt/*.cpp commands/hunt/calls/*.cpp
  commands/hunt/code/*.cpp)
miscue_add_unit(miscue_runner commands batch/*.cpp commands/gate/*.cpp commands/record/*.cpp commands/torture/*.cpp
  commands/fixture/*.cpp)
target_link_libraries(miscue_runner PUBLIC miscue_keeper miscue_carrier)
target_include_directories(miscue_runner SYSTEM PRIVATE ${RE2_INCLUDE_DIRS})

add_executable(miscue)
miscue_add_unit(miscue cli cli/*.cpp)
target_link_libraries(miscue PRIVATE miscue_runner CLI11::CLI11)
if(MISCUE_STATIC)
  miscue_link_statically(miscue)
endif()

add_subdirectory(package)
