add_library(miscue_runner STATIC
  order/order.cpp order/tally.cpp
  trace/call.cpp trace/descriptors.cpp trace/filter.cpp trace/glob.cpp trace/memory.cpp trace/operation.cpp
  trace/proc.cpp trace/registers.cpp trace/selector.cpp trace/shapes.cpp trace/sighting.cpp trace/sleeper.cpp
  trace/tracer.cpp trace/transfer.cpp trace/waits.cpp
  verdict/verdict.cpp
  record/recorder.cpp record/script.cpp record/secrets.cpp record/variables.cpp
  torture/finding.cpp
  batch/batch.cpp batch/discover.cpp batch/log.cpp
  report/json_report.cpp report/listing.cpp report/noise.cpp report/phrases.cpp report/selector_writer.cpp report/summary.cpp
  report/terminal.cpp report/timeline.cpp)
add_subdirectory(keeper)
target_link_libraries(miscue_runner PUBLIC miscue_scenario PRIVATE Boost::headers)
target_include_directories(miscue_runner SYSTEM PRIVATE ${SPDLOG_INCLUDE_DIRS} ${RE2_INCLUDE_DIRS})
set_source_files_properties(batch/log.cpp PROPERTIES COMPILE_DEFINITIONS "SPDLOG_FMT_EXTERNAL;FMT_HEADER_ONLY")
target_compile_definitions(miscue_runner PRIVATE BOOST_PROCESS_USE_STD_FS BOOST_PROCESS_V2_USE_STD_FS)

# From 1.86 on, Boost.Process is a compiled library.
if(Boost_VERSION VERSION_GREATER_EQUAL 1.86)
  set(Boost_USE_STATIC_LIBS ${MISCUE_STATIC})
  find_package(Boost CONFIG REQUIRED COMPONENTS process)
  target_link_libraries(miscue_runner PRIVATE Boost::process)
endif()

add_executable(miscue
  cli/build.cpp cli/check.cpp cli/common.cpp cli/drive.cpp cli/init.cpp cli/main.cpp cli/record.cpp cli/run.cpp
  cli/torture.cpp cli/trace.cpp)
target_link_libraries(miscue PRIVATE miscue_runner CLI11::CLI11)
target_compile_definitions(miscue PRIVATE MISCUE_VERSION="${PROJECT_VERSION}")
if(MISCUE_STATIC)
  target_link_options(miscue PRIVATE -static -no-pie)
endif()
install(TARGETS miscue)
