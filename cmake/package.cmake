# What `cmake --install` installs besides the library, and the .deb and the tarball that `cpack` makes of it all.
include(GNUInstallDirs)

install(TARGETS databricks-run)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR} RENAME copyright)
install(DIRECTORY docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})

# Has the binary print a file at build time, and installs that in each of the folders.
function(install_printed name words)
  set(file "${PROJECT_BINARY_DIR}/share/${name}")
  add_custom_command(OUTPUT "${file}" COMMAND databricks-run ${words} > "${file}" DEPENDS databricks-run VERBATIM)
  add_custom_target(print-${name} ALL DEPENDS "${file}")
  foreach(folder IN LISTS ARGN)
    install(FILES "${file}" DESTINATION ${CMAKE_INSTALL_DATAROOTDIR}/${folder})
  endforeach()
endfunction()

if(NOT CMAKE_CROSSCOMPILING)
  file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share")
  install_printed(databricks-run.1 _man man/man1)
  install_printed(databricks-run "completion;bash" bash-completion/completions)
  install_printed(databricks-run.fish "completion;fish" fish/vendor_completions.d)
  # Below /usr, Debian's zsh looks only in the second.
  install_printed(_databricks-run "completion;zsh" zsh/site-functions zsh/vendor-completions)
endif()

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_FILE_NAME ${PROJECT_NAME}-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The databricks-run authors")
set(CPACK_PACKAGE_DESCRIPTION "It deploys and runs a notebook, a layer or a whole pipeline in order, in a Databricks
workspace or on this machine. The C library and its header are included.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# The symbols alone would admit a libcurl that lacks options which we set.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, python3 (>= 3.9), libcurl4 (>= 7.81)")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
include(CPack)
