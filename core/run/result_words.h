// Many notebooks catch an error and end with dbutils.notebook.exit("FAILED: ..."), which Databricks calls a success.
#pragma once

#include <stdbool.h>

// Whether an exit value, which may be NULL, starts with such a word, or is an object whose status is one.
bool result_speaks_of_failure(const char *result);
