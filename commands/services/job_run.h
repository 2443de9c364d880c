// A job's run as the `jobs` and `runs` commands show it.
#pragma once

#include "services/service.h"

// Its fields, and a table of its tasks.
void show_run(const cJSON *run);
char *column_run_state(const cJSON *run);
char *column_run_duration(const cJSON *run);
// Follows the run to its end, keeping *run current; shows it; and fails unless it succeeded.
bool follow_and_show_run(Cli *cli, cJSON **run, bool cancels, Millis timeout, GError **error);
