# The library is compiled into miscue, so that it is found wherever the program is put.
file(GLOB entries CONFIGURE_DEPENDS *.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${entries})
set(rows "")
foreach(entry ${entries})
  cmake_path(GET entry STEM name)
  file(READ ${entry} text)
  string(APPEND rows "{\"${name}\", R\"yaml(${text})yaml\"},\n")
endforeach()
file(CONFIGURE OUTPUT library_rows.inc CONTENT "@rows@" @ONLY)

target_include_directories(miscue_keeper PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
