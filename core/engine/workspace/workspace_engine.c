#include "engine/workspace/workspace_engine.h"

#include "api/identity.h"
#include "base/each.h"
#include "base/error.h"
#include "deploy/manifest.h"
#include "deploy/origin.h"
#include "engine/workspace/active_runs.h"
#include "engine/workspace/compute.h"
#include "engine/workspace/declared_request.h"
#include "engine/workspace/folder.h"
#include "engine/workspace/remote_run.h"
#include "engine/workspace/repair.h"
#include "engine/workspace/request.h"
#include "engine/workspace/stale.h"

typedef struct {
    Engine engine;
    const Settings *settings;
    EngineOptions options;
    Clusters *clusters;
    ActiveRuns *active_runs;
    GHashTable *jobs;            // SavedJob, by label
    const DeclaredJob *declared; // NULL for a folder
    const Selection *selection;  // that the folder was listed for
    Sources *folder;             // as it was listed
    Call *manifest;              // of that folder; NULL with a deploy
    const Sources *sources;      // what the steps run: that, or the folder after a deploy
} WorkspaceEngine;

// Absolute paths need no workspace_path, but where there is one they are named relative to it.
static bool needs_root(const Selection *selection)
{
    if (selection_needs_listing(selection))
        return true;
    FOR_EACH (const char, name, selection->notebooks)
        if (*name != '/')
            return true;
    return false;
}

// These requests travel beside whatever is done to make the plan.
static void start_lookups(WorkspaceEngine *self)
{
    if (self->clusters)
        return;
    self->clusters = clusters_new(self->engine.api, self->settings, &self->options);
    self->active_runs = self->options.dry_run ? NULL : active_runs_new(self->engine.api);
}

static Sources *open_folder(WorkspaceEngine *self, const Selection *selection, bool will_deploy, GError **error)
{
    bool is_required = will_deploy || needs_root(selection);
    g_autofree char *as_written = settings_workspace_path(self->settings, NULL, is_required ? error : NULL);
    g_autofree char *pipeline_folder = NULL;
    if ((is_required && !as_written) || !settings_pipeline_folder(self->settings, &pipeline_folder, error))
        return NULL;

    self->selection = selection;
    start_lookups(self);
    g_autofree char *top = find_workspace_path(self->engine.api, self->settings, is_required ? error : NULL);
    if (is_required && !top)
        return NULL;
    call_free(self->manifest);
    // What only plans, as `graph` does, may never ask for it.
    self->manifest =
        top && !will_deploy && !self->options.dry_run ? manifest_start_origin(self->engine.api, top) : NULL;
    g_auto(Rules) rules = {0};
    if (!settings_rules(self->settings, &rules, error))
        return NULL;
    FolderOptions options = {
        .rules = &rules,
        .top = top,
        .pipeline_folder = top ? pipeline_folder : NULL,
        .settings = self->settings,
        .read_only = self->options.dry_run,
        .deploying = will_deploy,
        .hurried = !selection_needs_listing(selection) && !self->options.resume,
    };
    return folder_open(self->engine.api, &options, selection, error);
}

static Sources *load(Engine *engine, Selection *selection, bool will_deploy, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    g_autoptr(GError) cause = NULL;
    self->folder = open_folder(self, selection, will_deploy, &cause);
    // Notebooks that could be run by name, as with a token that is scoped to jobs, can be resumed by name too.
    bool cannot_list = error_is(cause, ERROR_DENIED) || error_is(cause, ERROR_USAGE);
    if (cannot_list && self->options.resume && selection->with_upstream && selection->notebooks->len > 0) {
        selection->with_upstream = false;
        return load(engine, selection, will_deploy, error);
    }
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return self->folder;
}

static void use_job(Engine *engine, const DeclaredJob *job)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    self->declared = job;
    start_lookups(self);
}

static bool inspect_code(Engine *engine, const Plan *plan, cJSON **origin, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    const char *top = sources_top(self->folder);
    bool is_never_deployed = self->folder->listing && !g_hash_table_contains(self->folder->listing, STATE_FOLDER);
    if (top && !self->manifest && !is_never_deployed)
        self->manifest = manifest_start_origin(engine->api, top);
    warn_of_stale_code(engine->api->user, self->settings, self->selection, self->folder, plan);
    g_autofree char *deployed_by = NULL;
    *origin = self->manifest ? manifest_finish_origin(self->manifest, &deployed_by) : NULL;
    return !deployed_by || refuse_code_of_other_environment(self->settings, deployed_by, self->folder, plan, error);
}

static bool check_duplicates(Engine *engine, const Invocation *invocation, const GPtrArray *steps, bool afresh,
                             GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    if (afresh)
        active_runs_look_again(self->active_runs);
    return active_runs_check(self->active_runs, invocation, self->declared, steps, error);
}

static cJSON *choose_compute(Engine *engine, const GPtrArray *steps, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    g_autoptr(cJSON) compute = clusters_choose(self->clusters, steps, error);
    if (!compute)
        return NULL;
    if (!self->options.dry_run && !clusters_get_consent(self->clusters, error))
        return NULL;
    return g_steal_pointer(&compute);
}

static bool start_compute(Engine *engine, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    // A declared job starts a cluster when it comes to a task on it, which a condition may rule out.
    return self->declared || clusters_start(self->clusters, error);
}

static bool get_ready(Engine *engine, const Sources *sources, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    self->sources = sources;
    return self->declared || clusters_wait(self->clusters, error);
}

static SavedJob *saved_job_for(WorkspaceEngine *self, const Invocation *invocation)
{
    g_autofree char *label = invocation->job_label ? g_strdup(invocation->job_label) : saved_job_label(self->settings);
    SavedJob *job = g_hash_table_lookup(self->jobs, label);
    if (!job) {
        job = saved_job_new(self->engine.api, label);
        g_hash_table_insert(self->jobs, g_steal_pointer(&label), job);
    }
    return job;
}

static cJSON *examine_for_repair(Engine *engine, const Invocation *invocation, const Submission *start, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    return repair_examine(engine->api, saved_job_for(self, invocation), start, error);
}

static cJSON *describe_request(const WorkspaceEngine *self, const Invocation *invocation, const Submission *submission)
{
    if (self->declared)
        return declared_request(self->declared, invocation, submission, self->clusters);
    if (submission->kind == SUBMISSION_ONE_TIME)
        return request_for_submit(invocation, submission, self->clusters);
    return request_job_settings(invocation, submission, self->clusters);
}

static Run *open_run(Engine *engine, const Invocation *invocation, const Submission *submission, Sending sending)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    cJSON *body = sending == SEND_NEVER ? NULL : describe_request(self, invocation, submission);
    return remote_run_new(engine->api, saved_job_for(self, invocation), submission, sending, body, self->sources);
}

static void poll_run(Engine *engine G_GNUC_UNUSED, Run *run)
{
    remote_run_poll(run);
}

static void close_run(Engine *engine G_GNUC_UNUSED, Run *run)
{
    remote_run_free(run);
}

static void free_engine(Engine *engine)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    sources_free(self->folder);
    call_free(self->manifest);
    g_clear_pointer(&self->clusters, clusters_free);
    g_clear_pointer(&self->active_runs, active_runs_free);
    g_hash_table_unref(self->jobs);
    api_free(engine->api);
    g_free(engine->host);
    g_free(self);
}

Engine *workspace_engine_new(Loop *loop, User *user, const Settings *settings, const EngineOptions *options,
                             GError **error)
{
    Api *api = api_new(loop, user, settings, options->profile, error);
    if (!api)
        return NULL;
    WorkspaceEngine *self = g_new(WorkspaceEngine, 1);
    *self = (WorkspaceEngine){.settings = settings, .options = *options};
    self->jobs = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)saved_job_free);
    self->engine = (Engine){
        .host = g_strdup(api->credentials->host),
        .api = api,
        .load = load,
        .use_job = use_job,
        .inspect_code = inspect_code,
        .check_duplicates = check_duplicates,
        .choose_compute = choose_compute,
        .start_compute = start_compute,
        .get_ready = get_ready,
        .examine_for_repair = examine_for_repair,
        .open_run = open_run,
        .poll_run = poll_run,
        .close_run = close_run,
        .free = free_engine,
    };
    return &self->engine;
}

cJSON *workspace_engine_describe_job(const Engine *engine, const Plan *plan)
{
    const WorkspaceEngine *self = (const WorkspaceEngine *)engine;
    return request_standalone_job(plan, self->clusters);
}
