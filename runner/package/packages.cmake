# The target "packages", and the settings of CPack, which makes the .deb and the tarball for it.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_VENDOR "The miscue project")
set(CPACK_PACKAGE_CONTACT "The miscue project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Forces races in unmodified programs, and fakes the agents that they drive")
set(CPACK_PACKAGE_DESCRIPTION "One YAML file names a few operations and the order that goes wrong.")
set(CPACK_PACKAGE_FILE_NAME miscue-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS git)
# CPack would take that of the machine that builds.
set(debian_x86_64 amd64)
set(debian_aarch64 arm64)
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE ${debian_${CMAKE_SYSTEM_PROCESSOR}})
if(NOT MISCUE_STATIC)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)

if(missing_licences)
  list(JOIN missing_licences ", " names)
  add_custom_target(packages VERBATIM
    COMMAND ${CMAKE_COMMAND} -E echo "Packages must have the notices of ${names}, so make them on Debian or Ubuntu."
    COMMAND ${CMAKE_COMMAND} -E false)
else()
  add_custom_target(packages VERBATIM USES_TERMINAL
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/pack ${PROJECT_VERSION} ${CMAKE_SYSTEM_PROCESSOR}
      $<IF:$<BOOL:${MISCUE_STATIC}>,static,shared> ${CMAKE_CPACK_COMMAND} ${PROJECT_BINARY_DIR}/CPackConfig.cmake
      ${PROJECT_BINARY_DIR}/packages)
  add_dependencies(packages miscue miscue_described)
endif()
