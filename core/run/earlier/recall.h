// Gets the command of an earlier invocation back for a resume, and checks that it still means the same.
#pragma once

#include "history/invocation.h"
#include "run/options.h"

#define HAS_SUCCEEDED "there is nothing to resume: invocation %s has already succeeded."
#define KEEPS_PARAMETERS "A resume keeps the parameters: restore them, or run everything afresh without resuming."

// The invocation's --var, with those that were `given` again because they held a credential.
cJSON *command_variables(const Invocation *invocation, const cJSON *given, GError **error);
// Sets *settings to those of the invocation's environment in the project at `root`; it stays NULL after an error. If it
// ran a declared job, that job's bundle is returned, and the settings borrow from it.
Bundle *command_open_project(const Invocation *invocation, const char *root, const cJSON *variables,
                             Settings **settings, GError **error);
// Gives options that have an empty selection the invocation's, and its flags where they have none. They borrow from it.
bool command_recall(Invocation *invocation, const Settings *settings, RunOptions *options, GError **error);
// A journal of format 1 does not say whether --cluster was given. This refuses to resume it by its id on other compute
// ({id, name}) than it had.
bool command_check_compute(const Invocation *invocation, const RunOptions *options, const cJSON *compute,
                           GError **error);
// Refuses a plain resume of a declared job whose variables now get other values from outside the bundle's files.
bool command_check_outside_values(const Invocation *invocation, const RunOptions *options, GError **error);
// Whether the invocation was begun with --changed. In format 1, only the command that is being repeated can tell.
bool command_has_changed_flag(const Invocation *invocation, const ReuseOptions *repeated);
// The key of the first of the `given` parameters that the invocation did not have with that value, or NULL.
const char *command_other_parameter(const Invocation *invocation, const cJSON *given);

// What a resume runs with.
typedef struct {
    cJSON *parameters;
    Backfill backfill;
} ResumedValues;
// Takes them from the invocation. The options must agree with it.
bool command_resumed_values(const Invocation *invocation, const RunOptions *options, ResumedValues *values,
                            GError **error);
void resumed_values_clear(ResumedValues *values);
