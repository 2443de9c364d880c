// A project's settings for one environment: the overlay over the environment's block over the top-level block.
// Values are expanded when they are asked for, so an unset variable is an error only where it is used.
#pragma once

#include "base/clock.h"
#include "base/json.h"

#define PROJECT_FILE "config/project.yaml"

typedef struct Settings Settings;

// A text from the files, with where it was written ("overlays/dev.yaml:4") for messages.
typedef struct {
    char *text;
    char *origin;
} Value;

// At most one member is set.
typedef struct {
    char *cluster; // an id or a name
    cJSON *new_cluster;
    bool serverless;
} Compute;
void compute_clear(Compute *compute);

// How one notebook is to be run.
typedef struct {
    cJSON *parameters; // strings by key
    Millis timeout;    // 0: none; as an override, -1: not given
    int retries;       // as an override, -1: not given
    Compute compute;
} RunSettings;
void run_settings_clear(RunSettings *run_settings);

// The needs that `depends_on` declares for the notebooks that match a glob.
typedef struct {
    Value glob;
    GPtrArray *needs; // Value
} Dependency;

// The settings that decide what runs, and in what order. An array is NULL where its setting is absent.
typedef struct {
    GPtrArray *pipeline_order, *layers, *skip; // Value
    GPtrArray *depends_on;                     // Dependency
    GPtrArray *notebooks;                      // Value: the globs that have settings of their own
    bool analyze;
} Rules;
void rules_clear(Rules *rules);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rules, rules_clear)

typedef struct {
    char *pattern, *replace;
} Transform;

// How the local sources become what is deployed.
typedef struct {
    char *folder;          // the `notebooks` scope, absolute
    char *patches;         // patches/ENV/notebooks, absolute; it need not exist
    GPtrArray *exclude;    // char *
    GPtrArray *transforms; // Transform, in order; the one for `_base_catalog` comes first
} SourceSettings;
void source_settings_clear(SourceSettings *source_settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourceSettings, source_settings_clear)

// Loads `project`, or if that is NULL the nearest project above the working directory. Outside any project the settings
// are empty. Without `env` only the top-level block applies.
Settings *settings_load(const char *project, const char *env, GError **error);
// The settings outside any project.
Settings *settings_new_empty(void);
void settings_free(Settings *settings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Settings, settings_free)

const char *settings_root(const Settings *settings);         // absolute; NULL outside a project
const char *settings_project_name(const Settings *settings); // else the root's base name; NULL outside a project
const char *settings_env(const Settings *settings);          // as project.yaml spells it; NULL if none was named
GPtrArray *settings_environments(const Settings *settings);  // char *
// Fails, with the fix, unless there is a project and an environment was named.
bool settings_require_env(const Settings *settings, GError **error);
// The file in which to put a setting for this environment, relative to the root; for hints.
const char *settings_overlay_path(const Settings *settings);

// A plain `databricks` setting such as "catalog" or "warehouse_id"; *text is NULL if it is absent.
bool settings_text(const Settings *settings, const char *key, char **text, GError **error);
// `submit` or `task`; *object is NULL if it is absent.
bool settings_object(const Settings *settings, const char *key, cJSON **object, GError **error);
// Absolute, without a trailing slash. It is an error if it is absent.
char *settings_workspace_path(const Settings *settings, GError **error);
bool settings_local_engine(const Settings *settings, bool *local, GError **error);
bool settings_jobs(const Settings *settings, int *jobs, GError **error); // 1 if absent
bool settings_rules(const Settings *settings, Rules *rules, GError **error);
bool settings_sources(const Settings *settings, SourceSettings *sources, GError **error);
// What the environment runs on, where neither a flag nor a `notebooks` entry says otherwise.
bool settings_compute(const Settings *settings, Compute *compute, GError **error);
// `overrides` (the flags) over the `notebooks` entries that match `name` over the environment's defaults. What is
// overridden is not expanded. The result always has a `parameters` object, with its keys in sorted order.
// `overrides` may be NULL; so may `name`, for the defaults alone.
bool settings_for_notebook(const Settings *settings, const char *name, const RunSettings *overrides,
                           RunSettings *result, GError **error);

// Whether a notebook's name matches what a user typed for it: the name (also with a source extension, backslashes or
// in other case), a folder above it, or a glob.
bool notebook_matches(const char *pattern, const char *name);
