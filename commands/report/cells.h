// A printout and a step's times as text, for every report. Each function takes a NULL printout.
#pragma once

#include "api/task_run.h"

// "cell 3 (Load orders), 12s"; NULL for the one cell of a script.
char *cell_heading(const cJSON *cell);
// Each cell under its heading, with tables as tables, and then the note. `with_errors` adds the cells' traces.
char *printout_text(const cJSON *printout, bool with_errors);
// The last lines of the output, and the code of the cell that failed; "" if neither is known.
char *printout_failure_text(const cJSON *printout, bool with_output);
// "cell 3 (Load orders), 12s; cell 1 (import os), 2s", or NULL.
char *printout_slowest_text(const cJSON *printout);
// "queued 3s, starting 4m 10s, running 20s", or NULL.
char *task_times_text(const TaskRun *task);
