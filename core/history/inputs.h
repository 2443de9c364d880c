// What goes into a step, as digests. Comparing them tells whether an earlier success still stands.
#pragma once

#include "plan/step.h"
#include "project/sources.h"

// A digest is NULL where we could not tell.
typedef struct {
    char *parameters;
    char *settings;   // of its task, apart from compute and limits; "" if there are none
    char *source;     // its notebook, and those that it includes
    char *launched;   // the notebooks that it launches; "" if there are none
    char *stamps;     // changes whenever one of all those notebooks is saved, even with the same content
    char *files;      // the folder's plain files
    char *used_files; // those of them that it uses, if we can tell; "" if there are none
    // Set if this attempt did not see the folder's files itself, and `files` is a copy from the step's previous
    // attempt. That happens when notebooks are run by name, which saves the requests for listing the folder. If the
    // files still match the copy, they have not changed. If they differ, the change may have come before this attempt
    // or after it.
    bool files_are_inherited;
} Inputs;

// What would go into the step if it ran now.
Inputs inputs_of(const Step *step, const Sources *sources);
Inputs inputs_copy(const Inputs *inputs);
void inputs_clear(Inputs *inputs);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Inputs, inputs_clear)

cJSON *inputs_to_json(const Inputs *inputs);
Inputs inputs_from_json(const cJSON *json);
