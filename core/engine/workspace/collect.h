// What is fetched once a step has ended: its result or error, and whether its notebooks were saved while it ran.
// Neither holds up the next step, or changes the verdict.
#pragma once

#include "api/api.h"
#include "engine/observation.h"

typedef struct Collector Collector;

// Sets `seen->output_is_coming` until all has arrived. With `sources`, which must be those that the step was submitted
// with, it also verifies the code of a success. It borrows all of these.
Collector *collector_new(Api *api, Observation *seen, gint64 task_run_id, const Step *step, const Sources *sources);
void collector_free(Collector *collector);
// Says whether it is done. It does not block.
bool collector_advance(Collector *collector);
