// Gives the steps that set task values the task keys that their readers ask for.
#pragma once

#include "plan/candidate.h"
#include "plan/select/names.h"

// Sets Step.value_sources, and changes Step.task_key where a reader needs that. A value that can't reach its selected
// reader is an error, or a warning if the reader catches the error or the engine is the local one. The numbered
// candidates must be in the plan, with their tasks.
bool task_keys_settle(Plan *plan, const GPtrArray *candidates, const ProjectNames *project, const Settings *settings,
                      GError **error);
