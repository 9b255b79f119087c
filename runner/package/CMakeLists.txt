include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
include(miscue-scenarios.cmake)
add_executable(miscue::miscue ALIAS miscue)

set(data ${CMAKE_INSTALL_DATADIR})
set(here ${CMAKE_CURRENT_BINARY_DIR})

# The manual page and the completions are made from the command line's own description of itself, so a cross build
# has them only if it can run the program.
set(described "")
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  foreach(form man bash zsh fish)
    add_custom_command(OUTPUT miscue.${form} COMMAND miscue describe ${form} > miscue.${form} DEPENDS miscue)
    list(APPEND described miscue.${form})
  endforeach()
  install(FILES ${here}/miscue.man DESTINATION ${CMAKE_INSTALL_MANDIR}/man1 RENAME miscue.1)
  install(FILES ${here}/miscue.bash DESTINATION ${data}/bash-completion/completions RENAME miscue)
  install(FILES ${here}/miscue.zsh DESTINATION ${data}/zsh/vendor-completions RENAME _miscue)
  install(FILES ${here}/miscue.fish DESTINATION ${data}/fish/vendor_completions.d)
endif()
add_custom_target(miscue_described ALL DEPENDS ${described})

target_compile_definitions(miscue_gtest INTERFACE $<INSTALL_INTERFACE:MISCUE_DEFAULT_PROGRAM="$<TARGET_FILE:miscue::miscue>">)
install(TARGETS miscue miscue_point miscue_gtest EXPORT miscue)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE ${PROJECT_SOURCE_DIR}/README.md NOTICE TYPE DOC)
include(licences.cmake)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/scenarios DESTINATION ${data}/miscue FILES_MATCHING PATTERN *.yaml PATTERN *.json)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/fixture/clients/c/include/ TYPE INCLUDE)
foreach(language js python rust)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/fixture/clients/${language} DESTINATION ${data}/miscue/clients
    REGEX "/(__pycache__|node_modules|target)$" EXCLUDE)
endforeach()

# There is no library to link, so the package suits every compiler, and needs no language to be enabled.
set(config ${data}/cmake/miscue)
configure_package_config_file(miscue-config.cmake.in miscue-config.cmake INSTALL_DESTINATION ${config})
write_basic_package_version_file(miscue-config-version.cmake COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(EXPORT miscue NAMESPACE miscue:: FILE miscue-targets.cmake DESTINATION ${config})
install(FILES ${here}/miscue-config.cmake ${here}/miscue-config-version.cmake miscue-scenarios.cmake
  miscue-discover.cmake DESTINATION ${config})

if(PROJECT_IS_TOP_LEVEL)
  include(packages.cmake)
endif()
