target_sources(miscue_runner PRIVATE
  actions.cpp agent_account.cpp children.cpp director.cpp inspector.cpp interpreter.cpp keeper.cpp launch.cpp
  named_points.cpp observer.cpp poller.cpp protocol.cpp run.cpp service_start.cpp stall_watch.cpp system_points.cpp
  transcript.cpp tree.cpp workspace.cpp)

# miscue carries the agents' interpreter inside itself.
set(interpreter ${PROJECT_BINARY_DIR}/fixture/miscue_interpreter)
add_dependencies(miscue_runner miscue_interpreter)
set_source_files_properties(interpreter.cpp TARGET_DIRECTORY miscue_runner PROPERTIES
  COMPILE_DEFINITIONS "MISCUE_INTERPRETER=\"${interpreter}\"" OBJECT_DEPENDS ${interpreter})
