#include "engine/workspace/workspace_engine.h"

#include "base/each.h"
#include "base/error.h"
#include "engine/workspace/compute.h"
#include "engine/workspace/folder.h"
#include "engine/workspace/remote_run.h"
#include "engine/workspace/repair.h"
#include "engine/workspace/request.h"
#include "engine/workspace/twins.h"

typedef struct {
    Engine engine;
    const Settings *settings;
    EngineOptions options;
    Clusters *clusters;
    Twins *twins;
    SavedJob *job;
    Sources *folder;        // as it was listed
    const Sources *sources; // what the steps run: that, or the folder after a deploy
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

static Sources *open_folder(WorkspaceEngine *self, const Selection *selection, bool will_deploy, GError **error)
{
    bool is_required = will_deploy || needs_root(selection);
    g_autofree char *root = settings_workspace_path(self->settings, is_required ? error : NULL);
    if (is_required && !root)
        return NULL;

    // These requests travel beside the listing.
    if (!self->clusters) {
        self->clusters = clusters_new(self->engine.api, self->settings, &self->options);
        self->twins = self->options.dry_run ? NULL : twins_new(self->engine.api);
    }
    FolderOptions options = {
        .root = root,
        .project = settings_root(self->settings),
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

static bool check_duplicates(Engine *engine, const Invocation *invocation, const GPtrArray *steps, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    return twins_check(self->twins, invocation, steps, error);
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
    return clusters_start(self->clusters, error);
}

static bool get_ready(Engine *engine, const Sources *sources, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    self->sources = sources;
    return clusters_wait(self->clusters, error);
}

static cJSON *examine_for_repair(Engine *engine, const Submission *start, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    return repair_examine(engine->api, self->job, start, error);
}

static Run *open_run(Engine *engine, const Invocation *invocation, const Submission *submission, Sending sending)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    cJSON *body = NULL;
    if (sending != SEND_NEVER && submission->kind == SUBMISSION_ONE_TIME)
        body = request_for_submit(invocation, submission, self->clusters);
    else if (sending != SEND_NEVER)
        body = request_job_settings(invocation, submission, self->clusters);
    return remote_run_new(engine->api, self->job, submission, sending, body, self->sources);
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
    g_clear_pointer(&self->clusters, clusters_free);
    g_clear_pointer(&self->twins, twins_free);
    saved_job_free(self->job);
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
    *self =
        (WorkspaceEngine){.settings = settings, .options = *options, .job = saved_job_of_environment(api, settings)};
    self->engine = (Engine){
        .host = g_strdup(api->credentials->host),
        .api = api,
        .load = load,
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
