// The rows of a statement that has succeeded, streamed chunk by chunk from the workspace or its cloud storage.
#pragma once

#include "api/api.h"
#include "api/sql_rows.h"

// The array of {name, type_name, ...}; NULL or empty if the statement gives no rows.
const cJSON *sql_columns(const cJSON *status);
// Hands on every row in order, and fails if any is missing. `api` may be NULL if all of them are in the status.
bool sql_read_rows(Api *api, const cJSON *status, RowHandler handle, void *data, GError **error);
