cmake_minimum_required(VERSION 3.20)
project(run_layer C)

find_package(databricks_run REQUIRED)
add_executable(run_layer run_layer.c)
target_link_libraries(run_layer PRIVATE databricks_run::databricks_run)
