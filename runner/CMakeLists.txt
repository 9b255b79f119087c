# One run.
add_library(miscue_keeper STATIC)
miscue_add_unit(miscue_keeper trace order/*.cpp verdict/*.cpp secrets/*.cpp trace/*.cpp trace/code/*.cpp)
miscue_add_unit(miscue_keeper keeper wire/*.cpp stage/*.cpp director/*.cpp points/*.cpp keeper/*.cpp)
target_include_directories(miscue_keeper SYSTEM PRIVATE ${RE2_INCLUDE_DIRS})
target_compile_definitions(miscue_keeper PUBLIC MISCUE_VERSION="${PROJECT_VERSION}")
pkg_check_modules(ZLIB REQUIRED zlib)
target_include_directories(miscue_keeper SYSTEM PRIVATE ${ZLIB_INCLUDE_DIRS})
target_link_libraries(miscue_keeper PUBLIC miscue_scenario
  PRIVATE Boost::headers ${ZLIB_LDFLAGS} ${LIBDW_STATIC_LIBRARIES} ${CAPSTONE_LIBRARIES} ${LIBIBERTY})

# miscue carries the agents' interpreter inside itself. It is apart so that the fuzzer need not build that.
set(interpreter ${PROJECT_BINARY_DIR}/fixture/miscue_interpreter)
add_library(miscue_carrier STATIC stage/carrier/interpreter.cpp)
target_link_libraries(miscue_carrier PRIVATE miscue_core)
add_dependencies(miscue_carrier miscue_interpreter)
set_source_files_properties(stage/carrier/interpreter.cpp PROPERTIES
  COMPILE_DEFINITIONS "MISCUE_INTERPRETER=\"${interpreter}\"" OBJECT_DEPENDS ${interpreter})

# All that is built on whole runs.
add_library(miscue_runner STATIC)
miscue_add_unit(miscue_runner report experiment/*.cpp evidence/*.cpp report/*.cpp)
miscue_add_unit(miscue_runner hunt observe/*.cpp hunt/*.cpp)
miscue_add_unit(miscue_runner batch batch/*.cpp gate/*.cpp)
miscue_add_unit(miscue_runner record record/*.cpp torture/*.cpp session/*.cpp)
target_link_libraries(miscue_runner PUBLIC miscue_keeper miscue_carrier Boost::headers)
target_include_directories(miscue_runner SYSTEM PRIVATE ${SPDLOG_INCLUDE_DIRS} ${RE2_INCLUDE_DIRS})
set_source_files_properties(batch/log.cpp PROPERTIES COMPILE_DEFINITIONS "SPDLOG_FMT_EXTERNAL;FMT_HEADER_ONLY")
target_compile_definitions(miscue_runner PRIVATE BOOST_PROCESS_USE_STD_FS BOOST_PROCESS_V2_USE_STD_FS)

# From 1.86 on, Boost.Process is a compiled library.
if(Boost_VERSION VERSION_GREATER_EQUAL 1.86)
  set(Boost_USE_STATIC_LIBS ${MISCUE_STATIC})
  find_package(Boost CONFIG REQUIRED COMPONENTS process)
  target_link_libraries(miscue_runner PRIVATE Boost::process)
endif()

add_executable(miscue)
miscue_add_unit(miscue cli cli/*.cpp)
target_link_libraries(miscue PRIVATE miscue_runner CLI11::CLI11)
if(MISCUE_STATIC)
  miscue_link_statically(miscue)
endif()

add_subdirectory(package)
