// Prints the rows of a SQL result as they arrive.
#pragma once

#include "cli/cli.h"

typedef enum { RESULT_TABLE, RESULT_CSV, RESULT_JSON } ResultFormat;

// `status` is that of a statement that has succeeded.
bool result_print(Api *api, const cJSON *status, ResultFormat format, GError **error);
