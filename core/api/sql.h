// SQL statements on a warehouse. A statement's status is the API's object; sql_result.h reads its rows.
#pragma once

#include "api/api.h"

// The id of `wanted` (a name, id or URL); if that is NULL, of the `warehouse_id` setting, else of the only warehouse.
char *sql_choose_warehouse(Api *api, const Settings *settings, const char *wanted, GError **error);

typedef struct {
    const char *warehouse_id, *text;
    const char *catalog, *schema; // may be NULL
    const cJSON *parameters;      // may be NULL: strings by "name" or "name:TYPE", for the markers `:name`
    gint64 row_limit, byte_limit; // 0: none
    bool small;                   // the rows come in the API's replies; the statement fails if they exceed 25 MiB
} SqlStatement;

// Starts the statement, waits for it and checks it; an interruption cancels it. Returns its last status.
cJSON *sql_run(Api *api, const SqlStatement *statement, GError **error);

// The steps of that. The first gives a status at once, with `statement_id`.
cJSON *sql_start(Api *api, const SqlStatement *statement, GError **error);
// Keeps *status current until it has ended. An interruption or the timeout cancels the statement if `cancels`.
bool sql_wait(Api *api, cJSON **status, bool cancels, Millis timeout, GError **error);
// ERROR_FAILED, with the warehouse's message, unless it succeeded.
bool sql_check(const cJSON *status, GError **error);

cJSON *sql_get(Api *api, const char *id, GError **error);
// Does not wait for it to end.
bool sql_cancel(Api *api, const char *id, GError **error);
const char *sql_state(const cJSON *status);
bool sql_has_ended(const cJSON *status);
// The API's path for a statement, followed by `rest`.
char *sql_path(const char *id, const char *rest);
