# The shared library: the public API over the core, with its pkg-config and CMake package files.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(databricks_run SHARED core/databricks_run.c)
target_link_libraries(databricks_run PRIVATE core)
target_include_directories(databricks_run INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/core>
                                                    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set_target_properties(databricks_run PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                                                PUBLIC_HEADER core/databricks_run.h)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/databricks_run)
install(TARGETS databricks_run EXPORT databricks_run)
install(EXPORT databricks_run NAMESPACE databricks_run:: FILE databricks_run-config.cmake DESTINATION ${package_folder})
write_basic_package_version_file(databricks_run-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/databricks_run-config-version.cmake DESTINATION ${package_folder})

# Its paths are relative to itself, so the tarball works wherever it is unpacked.
file(RELATIVE_PATH include_from_pc ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(CONFIGURE OUTPUT databricks_run.pc @ONLY CONTENT [[
libdir=${pcfiledir}/..
includedir=${pcfiledir}/@include_from_pc@

Name: databricks_run
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Libs: -L${libdir} -ldatabricks_run
Cflags: -I${includedir}
]])
install(FILES ${PROJECT_BINARY_DIR}/databricks_run.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
