// What each task of a shared run waits for. Beside its needs these are ordering edges, by which the server keeps to
// what we would see to ourselves in separate runs: no more than so many at once, and a backfill's values in turn.
#pragma once

#include "plan/step.h"

// For each of the steps (Step, in plan order), an array of those among them that it waits for. `durations` has what
// each is expected to take, or 0; it may be NULL. `jobs` is the most that may run at once, or 0 for any number.
//
// With one job a chain is enough, unless the run `may_be_repaired`. A repair runs only some links of the chain, and
// those must still wait for their needs.
GPtrArray *ordering_link(const GPtrArray *steps, const Millis *durations, guint jobs, bool may_be_repaired);
