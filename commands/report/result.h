// Prints the rows of a SQL result as they arrive.
#pragma once

#include "cli/cli.h"

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSON } Format;

// `status` is that of a statement that has succeeded.
bool result_print(Api *api, const cJSON *status, Format format, GError **error);
