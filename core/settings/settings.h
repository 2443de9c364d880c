// A project's settings for one environment: the overlay over the environment's block over the top-level block.
// Values are expanded when they are asked for, so an unset variable is an error only where it is used.
#pragma once

#include "base/clock.h"
#include "base/json.h"
#include "settings/patterns.h"
#include "settings/project.h"

// A text from the files, with where it was written ("overlays/dev.yaml:4") for messages.
typedef struct {
    char *text;
    char *origin;
} Value;
void value_clear(Value *value);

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
    Value task_key; // its text is NULL unless the settings give one; never an override
} RunSettings;
void run_settings_clear(RunSettings *run_settings);

#define LONGEST_TASK_KEY 100
bool task_key_is_valid(const char *key);

// One key of a notebook's `for_each`.
typedef struct {
    Value key;
    GPtrArray *values; // char *: at least one, each once, and none empty
} ParameterValues;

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
    GPtrArray *harmless_imports;               // Value
    bool analyze;
} Rules;
void rules_clear(Rules *rules);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rules, rules_clear)

// How the local sources become what is deployed.
typedef struct {
    char *folder;          // the `notebooks` scope, absolute
    char *patches;         // patches/ENV/notebooks, absolute; it need not exist
    char *pipeline_folder; // as settings_pipeline_folder() gives it
    GPtrArray *exclude;    // char *
    GPtrArray *include;    // char *: what is deployed though git ignores it
    GPtrArray *transforms; // as from transforms_read()
} SourceSettings;
void source_settings_clear(SourceSettings *source_settings);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(SourceSettings, source_settings_clear)

// A plain `databricks` setting such as "catalog" or "warehouse_id"; *text is NULL if it is absent.
bool settings_text(const Settings *settings, const char *key, char **text, GError **error);
// `submit`, `saved_job` or `task`; *object is NULL if it is absent. A field that we set ourselves is an error.
bool settings_object(const Settings *settings, const char *key, cJSON **object, GError **error);
// Absolute, without a trailing slash. It is an error if it is absent. A leading `~` becomes the home folder of `user`.
// If that is NULL the path is no real one, and only serves as a name: find_workspace_path() asks the workspace.
char *settings_workspace_path(const Settings *settings, const char *user, GError **error);
// Whether it starts with `~`.
bool settings_workspace_path_is_in_home(const Settings *settings);
// Where the layers are, relative to workspace_path. *folder is NULL if they are at its top.
bool settings_pipeline_folder(const Settings *settings, char **folder, GError **error);
bool settings_local_engine(const Settings *settings, bool *local, GError **error);
// --local: from now on the engine is the local one, whatever the files say.
void settings_use_local_engine(Settings *settings);
// Whether only that makes it so, and the notebooks were thus written for a workspace.
bool settings_moved_here(const Settings *settings);
bool settings_jobs(const Settings *settings, int *jobs, GError **error); // 1 if absent
bool settings_separate_runs(const Settings *settings, bool *separate, GError **error);
bool settings_rules(const Settings *settings, Rules *rules, GError **error);
bool settings_sources(const Settings *settings, SourceSettings *sources, GError **error);
// What the environment runs on, where neither a flag nor a `notebooks` entry says otherwise.
bool settings_compute(const Settings *settings, Compute *compute, GError **error);
// `overrides` (the flags) over the `notebooks` entries that match `name` over the environment's defaults. What is
// overridden is not expanded. The result always has a `parameters` object, with its keys in sorted order.
// `overrides` may be NULL; so may `name`, for the defaults alone.
bool settings_for_notebook(const Settings *settings, const char *name, const RunSettings *overrides,
                           RunSettings *result, GError **error);
// Whether any entry of `notebooks` has a `for_each`.
bool settings_have_for_each(const Settings *settings);
// The `for_each` (ParameterValues, as written) of the strongest entry for a notebook that has one; else it is empty.
GPtrArray *settings_for_each(const Settings *settings, const char *name, GError **error);
// The parameters that all notebooks get, from the settings and from `given` (which may be NULL).
cJSON *settings_parameters(const Settings *settings, const cJSON *given, GError **error);
