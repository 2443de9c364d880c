// The entries of `artifacts` that a job needs built.
#pragma once

#include "bundle/job.h"

typedef struct {
    const char *name;
    const char *command; // NULL if its files only have to be uploaded
    const char *shell;   // NULL: bash, or else sh
    char *folder;        // where the command runs; absolute
    GPtrArray *files;    // char *: absolute globs for what it makes; empty if it doesn't say
    bool is_uploaded;    // as a whole, because the job refers to ${workspace.artifact_path}
    const YamlNode *node;
} Artifact;
void artifact_free(Artifact *artifact);

// For this folder only. Fills in job->artifacts, given the `libraries` of paths_translate(). A library that is neither
// there nor built is an error.
bool artifacts_choose(DeclaredJob *job, const GPtrArray *libraries, GError **error);
