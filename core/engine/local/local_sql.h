// One SQL statement on an environment's local tables.
#pragma once

#include "api/sql.h"

// Returns its rows, in the shape of a warehouse's answer for a statement that has succeeded. A `timeout` of 0 is none.
// Running out of time and an interruption both stop the statement.
cJSON *local_sql(Loop *loop, const Settings *settings, const SqlStatement *statement, Millis timeout, GError **error);
