cmake_minimum_required(VERSION 3.20)
project(databricks-run VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Runs folders of Databricks notebooks as pipelines")

option(BUILD_TESTING "Build the unit tests" ON)
option(SANITIZE "Build with AddressSanitizer and UBSan; implies ADJUSTABLE_CLOCK" OFF)
option(ADJUSTABLE_CLOCK "Build with a clock that tests and benchmarks can speed up" OFF)
option(FUZZ "Build the libFuzzer targets (needs clang); implies SANITIZE" OFF)
option(WERROR "Treat warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wno-missing-field-initializers
                    $<$<BOOL:${WERROR}>:-Werror>)
add_compile_definitions(VERSION="${PROJECT_VERSION}" _FILE_OFFSET_BITS=64 PCRE2_CODE_UNIT_WIDTH=8)
if(SANITIZE OR FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
                      $<$<BOOL:${FUZZ}>:-fsanitize=fuzzer-no-link>)
  add_link_options(-fsanitize=address,undefined)
endif()
if(ADJUSTABLE_CLOCK OR SANITIZE OR FUZZ)
  add_compile_definitions(ADJUSTABLE_CLOCK)
endif()

find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET
                  glib-2.0>=2.70 libcurl>=7.81 libcjson>=1.7.13 yaml-0.1 libpcre2-8 libmicrohttpd>=0.9.71)

include(cmake/embed.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS core/*.c)
list(FILTER core_sources EXCLUDE REGEX "core/databricks_run.c$")
add_library(core STATIC ${core_sources})
target_include_directories(core PUBLIC core ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(core PUBLIC PkgConfig::LIBRARIES)

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS commands/*.c)
add_executable(databricks-run ${command_sources})
target_include_directories(databricks-run PRIVATE commands)
target_link_libraries(databricks-run PRIVATE core)
if(SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  # The tests start it many thousand times, and linked like this it starts a quarter faster.
  target_link_options(databricks-run PRIVATE -no-pie -static-libasan -static-libubsan)
endif()

if(SKBUILD)
  include(cmake/wheel.cmake)
else()
  include(cmake/library.cmake)
endif()
include(cmake/package.cmake)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
