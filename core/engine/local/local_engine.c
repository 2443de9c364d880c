#include "engine/local/local_engine.h"

#include "base/error.h"
#include "engine/local/folder.h"
#include "engine/local/process.h"
#include "settings/credentials.h"

typedef struct {
    Engine engine;
    Loop *loop;
    User *user;
    const Settings *settings;
    Assembly *assembly;
    Sources *sources;
    Launcher launcher;
    char *data, *tables; // the environment's folders, which outlive every run
} LocalEngine;

static Sources *local_sources(Engine *engine, const Selection *selection G_GNUC_UNUSED, GError **error)
{
    LocalEngine *self = (LocalEngine *)engine;
    if (self->sources)
        return self->sources;
    if (!self->assembly && !(self->assembly = assembly_new(self->settings, error)))
        return NULL;
    // It only gives absolute notebook paths a meaning, so this engine can do without.
    g_autofree char *root = settings_workspace_path(self->settings, NULL);
    return self->sources = assembly_sources(self->assembly, root, error);
}

static bool local_check(Engine *engine, const GPtrArray *tasks G_GNUC_UNUSED, GError **error)
{
    LocalEngine *self = (LocalEngine *)engine;
    g_autofree char *python = g_find_program_in_path("python3");
    if (!python)
        return fail(error, ERROR_REFUSED, "the local engine needs python3 on PATH. Install Python 3.9 or later.");
    g_free(self->launcher.python);
    self->launcher.python = g_canonicalize_filename(python, NULL);
    json_set_text(engine->compute, "name", self->launcher.python);
    return true;
}

static char *environment_folder(const LocalEngine *self, const char *kind, GError **error)
{
    g_autofree char *env = g_uri_escape_string(settings_env(self->settings), NULL, true);
    g_autofree char *name = g_build_filename("local", kind, env, NULL);
    return state_folder(settings_root(self->settings), name, error);
}

static char **runner_environment(const Settings *settings)
{
    // The variable would keep Python from finding the runner in its working directory.
    char **environment = g_environ_unsetenv(credentials_child_environment(settings), "PYTHONSAFEPATH");
    // That directory is not the user's, which is what PYTHONPATH=src starts from.
    const char *modules = g_environ_getenv(environment, "PYTHONPATH");
    g_auto(GStrv) folders = g_strsplit(modules ? modules : "", ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *typed = *folder;
        *folder = g_canonicalize_filename(typed, NULL);
    }
    g_autofree char *absolute = g_strjoinv(":", folders);
    return modules ? g_environ_setenv(environment, "PYTHONPATH", absolute, true) : environment;
}

static bool local_prepare(Engine *engine, GError **error)
{
    LocalEngine *self = (LocalEngine *)engine;
    const char *project = settings_root(self->settings);
    if (!local_sources(engine, NULL, error) || !(self->data = environment_folder(self, "data", error)) ||
        !(self->tables = environment_folder(self, "tables", error)) ||
        !(self->launcher.snapshot = snapshot_new(project, self->assembly, self->sources->root, error)))
        return false;
    self->launcher.environment = runner_environment(self->settings);
    processes_prune(project);
    user_tell(self->user, TONE_NOTE, "Running on this machine, with the data in %s", self->data);
    return true;
}

// What local_runner/job.py reads.
static cJSON *describe_job(const LocalEngine *self, const Task *task, const Process *process)
{
    cJSON *job = cJSON_CreateObject();
    json_set_text(job, "notebook", task->name);
    json_set(job, "parameters", cJSON_Duplicate(task->settings.parameters, true));
    json_set_int(job, "timeout_ms", clock_to_wall(task->settings.timeout));
    json_set_text(job, "folder", process->folder);
    json_set_text(job, "snapshot", self->launcher.snapshot->folder);
    json_set_text(job, "data", self->data);
    json_set_text(job, "tables", self->tables);
    return job;
}

static void start_or_close(LocalEngine *self, Run *run, Process *process)
{
    const Task *task = run->tasks->pdata[0];
    GError *error = NULL;
    if (run->url && !folder_has(process->folder, "lock")) {
        g_set_error(&error, ERROR_DOMAIN, ERROR_UNKNOWN, "%s was started, but its outcome was removed with %s",
                    task->name, process->folder);
        run_close(run, STATUS_UNKNOWN, error);
    } else if (run->stop || !run->may_send) {
        run_close(run, STATUS_SKIPPED, g_error_new(ERROR_DOMAIN, ERROR_NOT_FOUND, "%s was never started", task->name));
    } else {
        g_autoptr(cJSON) job = describe_job(self, task, process);
        if (!process_start(process, &self->launcher, job, &error))
            run_close(run, STATUS_SKIPPED, error);
        loop_wake_at(self->loop, clock_now());
    }
}

static void mark_started(Run *run, const Process *process)
{
    Task *task = run->tasks->pdata[0];
    run->state = RUN_ACTIVE;
    if (!run->url)
        run->url = g_filename_to_uri(process->log, NULL, NULL);
    task->started_at = run->submitted_at;
    task->duration = clock_from_wall(clock_epoch() - task->started_at);
}

static void local_advance(Engine *engine, Run *run)
{
    LocalEngine *self = (LocalEngine *)engine;
    if (!run->engine_data)
        run->engine_data = process_find(settings_root(self->settings), run->token);
    Process *process = run->engine_data;
    switch (process_state(process, self->loop)) {
    case PROCESS_ABSENT:
        start_or_close(self, run, process);
        break;
    case PROCESS_RUNNING:
        mark_started(run, process);
        if (run->stop)
            process_stop(process, run->stop, self->loop);
        break;
    case PROCESS_ENDED:
        mark_started(run, process);
        run_close(run, process_collect(process, run->tasks->pdata[0]), NULL);
        break;
    }
}

static void local_release(Engine *engine G_GNUC_UNUSED, Run *run)
{
    g_clear_pointer(&run->engine_data, process_free);
}

static void local_free(Engine *engine)
{
    LocalEngine *self = (LocalEngine *)engine;
    g_clear_pointer(&self->launcher.snapshot, snapshot_free);
    g_strfreev(self->launcher.environment);
    g_free(self->launcher.python);
    sources_free(self->sources);
    g_clear_pointer(&self->assembly, assembly_free);
    g_free(self->data);
    g_free(self->tables);
    g_free(engine->place);
    cJSON_Delete(engine->compute);
    g_free(self);
}

Engine *local_engine_new(Loop *loop, User *user, const Settings *settings)
{
    LocalEngine *self = g_new0(LocalEngine, 1);
    self->engine = (Engine){
        .place = g_strconcat("local:", settings_env(settings), NULL),
        .compute = cJSON_CreateObject(),
        .sources = local_sources,
        .check = local_check,
        .prepare = local_prepare,
        .advance = local_advance,
        .release = local_release,
        .free = local_free,
    };
    json_set_text(self->engine.compute, "id", "local");
    self->loop = loop;
    self->user = user;
    self->settings = settings;
    return &self->engine;
}
