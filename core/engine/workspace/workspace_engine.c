#include "engine/workspace/workspace_engine.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/deploy.h"
#include "engine/workspace/compute.h"
#include "engine/workspace/folder.h"
#include "engine/workspace/remote_run.h"
#include "engine/workspace/request.h"
#include "engine/workspace/run_search.h"
#include "history/opslog.h"

// After a wait as long as this, what we know of the active runs is out of date.
#define STALE_AFTER (5 * SECOND)

typedef struct {
    Engine engine;
    const Settings *settings;
    const RunOptions *options;
    Passthrough passthrough;
    Clusters *clusters;
    Pager *active_runs;
    Millis listed_at;
    Deploy *deploy;
    Sources *workspace, *deployed; // the folder as it is, and as the deploy will leave it
    GPtrArray *tasks;
    bool under_way; // a run has started
} WorkspaceEngine;

static Sources *get_sources(Engine *engine, const Selection *selection, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    const RunOptions *options = self->options;
    // Absolute paths need no workspace_path, but where there is one they are named relative to it.
    bool needs_root = options->deploy || selection_needs_listing(selection);
    FOR_EACH (const char, name, selection->notebooks)
        needs_root |= *name != '/';
    g_autofree char *root = settings_workspace_path(self->settings, needs_root ? error : NULL);
    if ((needs_root && !root) || !passthrough_load(self->settings, &self->passthrough, error))
        return NULL;

    // These requests travel beside the listing.
    self->clusters = clusters_new(engine->api, self->settings, options);
    self->active_runs = options->dry_run ? NULL : twins_start_listing(engine->api);
    self->listed_at = clock_now();
    bool hurried = !selection_needs_listing(selection) && !options->resume;
    WorkspaceFolder folder = {root, settings_root(self->settings), options->dry_run, options->deploy, hurried};
    self->workspace = workspace_sources_new(engine->api, &folder, selection, error);
    if (!self->workspace || !options->deploy)
        return self->workspace;
    if (!(self->deploy = deploy_prepare(engine->api, self->settings, options->force, error)))
        return NULL;
    engine->deploy = deploy_describe(self->deploy);
    return self->deployed = deploy_sources(self->deploy, self->workspace);
}

static bool check_twins(WorkspaceEngine *self, GError **error)
{
    if (clock_now() - self->listed_at > clock_from_wall(STALE_AFTER)) {
        pager_free(self->active_runs);
        self->active_runs = twins_start_listing(self->engine.api);
        self->listed_at = clock_now();
    }
    return twins_check(self->engine.api, self->active_runs, self->tasks, error);
}

static bool check(Engine *engine, const GPtrArray *tasks, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    self->tasks = g_ptr_array_copy((GPtrArray *)tasks, NULL, NULL);
    g_ptr_array_set_free_func(self->tasks, NULL);
    if (!(engine->compute = clusters_resolve(self->clusters, tasks, error)))
        return false;
    return self->options->dry_run || (check_twins(self, error) && clusters_get_consent(self->clusters, error));
}

static bool deploy(WorkspaceEngine *self, GError **error)
{
    User *user = self->engine.api->user;
    bool ok = deploy_apply(self->deploy, error);
    cJSON_Delete(self->engine.deploy);
    self->engine.deploy = deploy_describe(self->deploy);
    g_autofree char *summary = deploy_summary(self->deploy);
    opslog_append(self->settings, user, self->options->role, "PUSH", summary, ok);
    if (!ok)
        return false;
    user_tell(user, TONE_NOTE, "Deployed %s", summary);
    if (streq(self->deployed->files, self->workspace->files))
        return true;
    ok = workspace_sources_relist(self->workspace, error);
    text_assign(&self->deployed->files, self->workspace->files);
    return ok;
}

// The clusters boot while the files go up.
static bool prepare(Engine *engine, GError **error)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    return clusters_start(self->clusters, error) && (!self->deploy || deploy(self, error)) &&
           clusters_wait(self->clusters, error) && check_twins(self, error);
}

static void advance(Engine *engine, Run *run)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    if (!run->engine_data) {
        const char *env = settings_env(self->settings);
        g_autofree char *label = g_strconcat("databricks-run", env ? " " : NULL, env, NULL);
        bool graph = self->options->jobs > 1;
        g_autoptr(cJSON) body =
            run->may_send && !run->id ? submission_body(run, label, &self->passthrough, graph) : NULL;
        run->engine_data = remote_run_new(engine->api, run, body, self->under_way);
    }
    remote_run_advance(run->engine_data);
    if (run->id)
        self->under_way = true;
}

static void release(Engine *engine G_GNUC_UNUSED, Run *run)
{
    g_clear_pointer(&run->engine_data, remote_run_free);
}

static void free_engine(Engine *engine)
{
    WorkspaceEngine *self = (WorkspaceEngine *)engine;
    sources_free(self->deployed);
    sources_free(self->workspace);
    g_clear_pointer(&self->deploy, deploy_free);
    g_clear_pointer(&self->clusters, clusters_free);
    g_clear_pointer(&self->tasks, g_ptr_array_unref);
    pager_free(self->active_runs);
    passthrough_clear(&self->passthrough);
    api_free(engine->api);
    cJSON_Delete(engine->compute);
    cJSON_Delete(engine->deploy);
    g_free(engine->place);
    g_free(self);
}

Engine *workspace_engine_new(const Context *context, const RunOptions *options, GError **error)
{
    Api *api = api_new(context->loop, context->user, context->settings, options->profile, error);
    if (!api)
        return NULL;
    WorkspaceEngine *self = g_new(WorkspaceEngine, 1);
    *self = (WorkspaceEngine){.settings = context->settings, .options = options};
    self->engine = (Engine){
        .place = g_strdup(api->credentials->host),
        .api = api,
        .sources = get_sources,
        .check = check,
        .prepare = prepare,
        .advance = advance,
        .release = release,
        .free = free_engine,
    };
    return &self->engine;
}
