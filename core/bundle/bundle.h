// A bundle's configuration: databricks.yml with the files that it includes, or a job file that stands in for one.
// Loading needs no workspace, and resolves nothing. Start here, then read job.h:
//
//     bundle_open() in open.h, which loads it and selects a target -> declared_job_resolve()
#pragma once

#include "api/api.h"
#include "settings/tree.h"

#define IMPLICIT_TARGET "default" // of a bundle that declares none

// Only `root`, `target`, `is_job_file` and `files` are for use outside this folder.
typedef struct {
    char *root;         // absolute
    const char *target; // NULL until one is selected
    bool is_job_file;

    GPtrArray *files; // Tree, as parsed
    Tree *nodes;      // owns what was merged from them
    YamlNode *config; // all the files in one, and then the target on top
    // Maps of variables' values. Any may be NULL.
    const YamlNode *typed_variables, *file_variables, *target_variables;
} Bundle;

// The nearest folder, from `folder` upwards, that has a databricks.yml or databricks.yaml; NULL if there is none.
// A NULL `folder` is the working directory.
char *bundle_find_root(const char *folder);
Bundle *bundle_load(const char *root, GError **error);
void bundle_free(Bundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

// Whether what was typed for a job is meant as a file: it ends in .json, .yml or .yaml.
bool names_job_file(const char *typed);
// A job file as a bundle of one job: the settings as JSON or YAML, the reply of jobs/get, or `resources: jobs:`.
// Paths in it are relative to the file and must stay below `root`, which is the file's folder if it is NULL. It takes
// any name for its target.
Bundle *bundle_load_job_file(const char *path, const char *root, GError **error);

// The targets' names (char *, borrowed), in the order of the files.
GPtrArray *bundle_targets(const Bundle *bundle);
// Applies a target, once. NULL means DATABRICKS_BUNDLE_TARGET, or else the default one. `variables` is --var, as an
// object of strings, or NULL.
bool bundle_select(Bundle *bundle, const char *target, const cJSON *variables, GError **error);
// The folder of ours that the target's files are deployed to.
char *bundle_file_path(const Bundle *bundle, Api *api, GError **error);
// A digest of the values that its variables get from BUNDLE_VAR_* and from the target's file of overrides.
char *bundle_digest_outside_values(const Bundle *bundle);
// The jobs' keys (char *, borrowed), in the order of the files. Until a target is selected, its own jobs are missing.
GPtrArray *bundle_jobs(const Bundle *bundle);
