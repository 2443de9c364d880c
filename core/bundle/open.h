// From what the user typed to a bundle with its target selected, and the settings to go with it.
#pragma once

#include "bundle/bundle.h"

typedef struct {
    const char *folder;     // --project, or NULL for the working directory
    const char *target;     // --env, or NULL for the default one
    const char *job_file;   // to read in place of databricks.yml, or NULL
    const cJSON *variables; // --var, or NULL
    const char *project;    // the folder of the project, if it may be another than `folder`
} BundleRequest;

// *settings are those of the project if there is one, in the environment of the target's name if it has that. They
// have the target's host and profile, and borrow them from the bundle.
Bundle *bundle_open(const BundleRequest *request, Settings **settings, GError **error);
// Whether `folder` (NULL for the working directory) is in a bundle and in no project.
bool bundle_stands_alone(const char *folder);
