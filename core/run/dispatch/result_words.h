// Many notebooks catch an error and end with dbutils.notebook.exit("FAILED: ..."), which Databricks calls a success.
#pragma once

#include <stdbool.h>

// Whether an exit value, which may be NULL, says so in its first words, or is an object whose status says so.
bool result_speaks_of_failure(const char *result);
