# What differs when pip builds the project (see pyproject.toml). The wheel holds the usual bin/ and share/ as its
# "data", which installers put below the environment's prefix. So bin/databricks-run is the program, not a launcher.
option(CARRY_LIBRARIES "Put the shared libraries into the wheel; needs Debian or Ubuntu" OFF)

set(CMAKE_INSTALL_BINDIR ${SKBUILD_DATA_DIR}/bin)
set(CMAKE_INSTALL_DATAROOTDIR ${SKBUILD_DATA_DIR}/share)

if(NOT CARRY_LIBRARIES)
  set_target_properties(databricks-run PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  return()
endif()

# auditwheel could carry the libraries too, but would put a Python launcher in the program's place.
# They are not in lib/, which `pip install --target` leaves out.
set(carried libexec/databricks-run)
set_target_properties(databricks-run PROPERTIES INSTALL_RPATH $ORIGIN/../${carried})
# An RPATH, unlike a RUNPATH, also serves the libraries' own needs, and comes before LD_LIBRARY_PATH.
target_link_options(databricks-run PRIVATE LINKER:--disable-new-dtags)
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
              \"${PROJECT_SOURCE_DIR}/cmake/carry-libraries\" \"$<TARGET_FILE:databricks-run>\"
              \"${SKBUILD_DATA_DIR}/${carried}\" \"${SKBUILD_METADATA_DIR}/licenses/libraries\")")
