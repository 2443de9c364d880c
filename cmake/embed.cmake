# Turns the files that the binary carries into headers under generated/embedded. They are written when CMake
# configures, which it does again whenever one of the files changes.

function(c_string file result)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
  set(${result} "\"${escaped}\"" PARENT_SCOPE)
endfunction()

function(write_header name code)
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/generated/embedded/${name}.h" CONTENT "#pragma once\n${code}\n")
endfunction()

# embedded/NAME.h: `NAME_files`, the path below `folder` and the content of each file that matches one of the globs.
# The table ends with an empty row.
function(embed_folder name folder)
  list(TRANSFORM ARGN PREPEND "${folder}/" OUTPUT_VARIABLE globs)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS RELATIVE "${folder}" ${globs})
  list(FILTER paths EXCLUDE REGEX "(^|/)\\.")
  set(rows "")
  foreach(path IN LISTS paths)
    c_string("${folder}/${path}" content)
    string(APPEND rows "    {\"${path}\", ${content}},\n")
  endforeach()
  write_header(${name} "static const struct { const char *path, *content; } ${name}_files[] = {\n${rows}    {0}};")
endfunction()

# Files are taken by name, so that a config/credentials.yaml in the checkout can never end up in the binary.
embed_folder(example "${PROJECT_SOURCE_DIR}" config/project.yaml overlays/*.yaml notebooks/*.py)
embed_folder(runner "${PROJECT_SOURCE_DIR}/core/engine/local" local_runner/*.py local_runner/*.scala)

# A page such as report.html becomes `report_html` in embedded/report_html.h.
file(GLOB_RECURSE pages CONFIGURE_DEPENDS commands/*.html)
foreach(page IN LISTS pages)
  cmake_path(GET page STEM name)
  c_string("${page}" content)
  write_header(${name}_html "static const char ${name}_html[] = ${content};")
endforeach()
