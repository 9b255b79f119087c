# Installs the notices of all that NOTICE lists, as the Debian packages that were linked have them. Sets
# missing_licences to those that this machine lacks.
set(missing_licences "")

# miscue_install_licence(NAME PATTERN): the first file that matches, under /usr/share.
function(miscue_install_licence name pattern)
  file(GLOB found "${CMAKE_SYSROOT}/usr/share/${pattern}")
  if(NOT found)
    set(missing_licences ${missing_licences} ${name} PARENT_SCOPE)
    return()
  endif()
  list(GET found 0 file)
  file(REAL_PATH ${file} file)
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_DOCDIR}/licences RENAME ${name})
endfunction()

# Boost's licence asks for no notice in a compiled program.
set(linked libbz2-dev libc6-dev libcli11-dev libdw-dev libfmt-dev libiberty-dev liblzma-dev libre2-dev libseccomp-dev
  libspdlog-dev libyaml-cpp-dev nlohmann-json3-dev zlib1g-dev)
if(CAPSTONE_FOUND)
  list(APPEND linked libcapstone-dev)
endif()
if(zstd IN_LIST LIBDW_STATIC_LIBRARIES)
  list(APPEND linked libzstd-dev)
endif()
if(RE2_STATIC_LIBRARIES MATCHES absl)
  list(APPEND linked libabsl-dev)
endif()
foreach(package IN LISTS linked)
  miscue_install_licence(${package} doc/${package}/copyright)
endforeach()
miscue_install_licence(libstdc++-dev doc/libstdc++-*-dev*/copyright)

# The notices refer to these texts.
foreach(text Apache-2.0 GPL-2 GPL-3 LGPL-2 LGPL-2.1 LGPL-3)
  miscue_install_licence(${text} common-licenses/${text})
endforeach()
