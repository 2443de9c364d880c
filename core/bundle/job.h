// A job that a bundle or a job file declares, resolved to what our copy of it is sent with.
//
// To run one: declared_job_resolve(), declared_job_build(), then upload `uploads` and declared_job_files().
#pragma once

#include "bundle/bundle.h"

typedef struct {
    const char *key;
    char *origin; // "resources/etl.yml:12"
    // The local files (char *) that it names, relative to `sync_root`: its notebook, Python file, SQL file or dbt
    // folder first, and then the requirements of its libraries and its environment. Built libraries are not among them.
    GPtrArray *sources;
    char *obstacle; // why it can't run, which matters only if it is selected; see declared_job_move()
} DeclaredTask;

typedef struct {
    char *local;  // absolute
    char *remote; // below `artifact_path`, and the same as in the settings
} LibraryUpload;

// An entry of `artifacts`.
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

// A text that is not declared is NULL. Without a workspace, what only one could resolve is left as written: our three
// paths are then "${workspace.root_path}" and so on, and an id may be a string such as "${resources.jobs.x.id}".
typedef struct {
    const char *key;
    const char *name; // with the target's prefix, as `bundle deploy` would name it
    char *origin;
    // For jobs/create, without schedule, triggers, deployment, edit mode, folder, health rules and notifications.
    // `run_as` is in it. Until declared_job_build(), local libraries are globs, relative to `sync_root`.
    cJSON *settings;
    cJSON *as_declared; // a copy that no override and no build changes
    GPtrArray *tasks;   // DeclaredTask, in the order of the settings' tasks
    // The job's and the bundle's, as an array of objects: `level`, and `user_name`, `group_name` or
    // `service_principal_name`. Each is named once, with their highest level.
    cJSON *permissions;
    GPtrArray *warnings; // char *: what `bundle deploy` would do and we don't. Show them.

    const char *bundle_name, *target;
    const char *mode;       // "development" or "production"
    const char *git_branch; // the one that the target demands; git_branch() in git.h gives the checkout's
    const char *host, *profile;

    // Ours, starting with /Workspace: ~/.databricks-run/BUNDLE/TARGET, and two folders in it. `file_path` is that
    // folder itself where the bundle deploys its files straight into its root.
    const char *root_path, *file_path, *artifact_path;
    char *sync_root; // the local folder that `file_path` mirrors; absolute

    GPtrArray *artifacts; // Artifact: those that the job uses
    GPtrArray *uploads;   // LibraryUpload; empty until declared_job_build()

    struct Resolver *resolver; // for this folder only; it owns the constant texts above
} DeclaredJob;

// `wanted` is a key or a name; NULL means the only job. A target must have been selected. `api` may be NULL. It and the
// bundle must outlive the job. A mistake in the files is ERROR_USAGE, with the file and line; a ${resources.*} that has
// not been deployed is ERROR_REFUSED. Nothing is built, and nothing is written.
DeclaredJob *declared_job_resolve(const Bundle *bundle, Api *api, const char *wanted, GError **error);
// An empty one, for that function to fill in.
DeclaredJob *declared_job_new(const Bundle *bundle, Api *api);
void declared_job_free(DeclaredJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(DeclaredJob, declared_job_free)

// Whether a permission or a `run_as` names whoever is logged in.
bool declared_job_is_user(const DeclaredJob *job, const cJSON *principal);

// The part of a task that says what it does and where: the task itself, or the one that a `for_each_task` repeats.
cJSON *task_work(const cJSON *task);
// The entry of a job's `environments` that a task names, or NULL.
const cJSON *task_environment(const cJSON *job, const cJSON *task);
// The `spec` of the entry of its `environment_variables` that a task names, or NULL.
const cJSON *task_variables(const cJSON *job, const cJSON *task);
// The task's `new_cluster`, or that of its job cluster; else NULL.
const cJSON *task_new_cluster(const cJSON *job, const cJSON *task);
// Whether it names no cluster, or a job cluster that stands for serverless compute.
bool task_is_serverless(const cJSON *job, const cJSON *task);

// Runs the build commands of `artifacts`, fills in `uploads`, and points the settings' local libraries at those. Call
// it once, and not for a dry run. A build that fails is ERROR_USAGE, with the end of its output.
bool declared_job_build(DeclaredJob *job, Loop *loop, User *user, GError **error);
// Whether a local file, by its absolute path, is where a build of the job's artifacts writes.
bool declared_job_builds(const DeclaredJob *job, const char *path);
// The files to sync (char *), sorted. Each name is relative both to `sync_root` and to `file_path`, where a notebook
// loses its extension. Ask after the build, which may make some. A job file that names no local file has none.
GPtrArray *declared_job_files(const DeclaredJob *job, GError **error);
// The job that `bundle deploy` made from the same declaration, as its state records it: an object with `job_id`, and
// `schedule` if it has one. *deployed is NULL if there is none, or no workspace.
bool declared_job_deployed(const DeclaredJob *job, cJSON **deployed, GError **error);
