#include "run/run.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "history/opslog.h"
#include "run/attach.h"
#include "run/dispatch.h"
#include "run/duplicates.h"
#include "run/preparation.h"
#include "run/reuse.h"

typedef struct {
    const Context *context;
    RunOptions options;
    Invocation *invocation;
    Engine *engine;
    Sources *sources;
    History *history;    // NULL outside a project
    Journal *journal;    // NULL there too, and in a dry run
    Invocation *earlier; // what is being resumed
    cJSON *parameters;   // and its parameters
    CancelWatch *cancel_watch;
    bool claimed; // the journal has this plan
} Invoker;

// Names the command in a way that survives the order of its flags.
static void identify(Invoker *self)
{
    const Selection *selection = &self->options.selection;
    Invocation *invocation = self->invocation;
    const GPtrArray *named = selection->layers->len ? selection->layers : selection->notebooks;
    invocation->scope = named->len ? text_join(named, ",", 5) : g_strdup("pipeline");
    invocation->profile = g_strdup(self->options.profile);
    invocation->place = g_strdup(self->engine->place);
    invocation->jobs = self->options.jobs;

    g_autofree char *root = settings_workspace_path(self->context->settings, NULL);
    const char *const facts[] = {invocation->env, invocation->place, root};
    const GPtrArray *lists[] = {selection->layers, selection->notebooks, selection->select, selection->exclude};
    g_autoptr(cJSON) parts = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        cJSON_AddStringToObject(parts, (char[]){(char)('0' + i), '\0'}, facts[i] ? facts[i] : "");
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        FOR_EACH (const char, word, lists[i]) {
            g_autofree char *key = g_strdup_printf("%zu:%s", i, word);
            cJSON_AddStringToObject(parts, key, "");
        }
    }
    invocation->selection = parameters_digest(parts);

    // A parameter that holds the credential is recorded by its name alone.
    invocation->parameters = cJSON_CreateObject();
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, self->options.overrides.parameters) {
        const Api *api = self->engine->api;
        g_autofree char *safe = api ? http_redact(api->http, parameter->valuestring) : NULL;
        bool secret = safe && !streq(safe, parameter->valuestring);
        cJSON_AddItemToObject(invocation->parameters, parameter->string,
                              secret ? cJSON_CreateNull() : cJSON_CreateString(parameter->valuestring));
    }
}

static bool take_up_earlier(Invoker *self, GError **error)
{
    History *history = self->history;
    bool open;
    const char *id = index_latest_of(history->index, self->invocation->selection, &open);
    if (history->damage)
        return fail_with(error, &history->damage);
    if (!id)
        return fail(error, ERROR_USAGE,
                    "there is nothing to resume: no invocation on record has this environment and selection. Give the "
                    "same ones as before, or leave out --resume.");
    if (self->options.dry_run) {
        if (!(self->earlier = history_load(history, id, error)))
            return false;
    } else if (!(self->journal = history_take(history, id, self->earlier = invocation_new(), error))) {
        g_prefix_error(error, "cannot resume %s: ", id);
        return false;
    }
    self->invocation->id = g_strdup(id);
    // If it never had a plan, --changed has yet to choose.
    self->options.selection.with_upstream = self->options.changed && self->earlier->tasks->len == 0;
    self->parameters = resume_parameters(self->earlier, self->options.overrides.parameters, error);
    self->options.overrides.parameters = self->parameters;
    return self->parameters != NULL;
}

// The journal begins before the first request, so that a crash at any point leaves something to resume.
static bool open_record(Invoker *self, GError **error)
{
    const char *project = settings_root(self->context->settings);
    if (!project)
        return true;
    History *history = self->history = history_new(project, self->context->user, !self->options.dry_run);
    if (!history_lock(history, error))
        return false;
    self->invocation->lead = MAX(index_moment(history->index) + 1 - self->invocation->started_at, 0);
    bool ok = true;
    if (self->options.resume)
        ok = take_up_earlier(self, error);
    else if (self->options.changed && history->damage)
        ok = fail_with(error, &history->damage);
    else if (!self->options.dry_run)
        ok = (self->journal = history_begin(history, self->invocation, error)) != NULL;
    history_unlock(history);
    if (self->journal)
        self->cancel_watch = cancel_watch_new(self->context->loop, history, self->invocation->id);
    return ok;
}

static bool resume(Invoker *self, GError **error)
{
    user_tell(self->context->user, TONE_NOTE, "Resuming %s", self->earlier->id);
    return runner_run(self->context, self->engine, self->earlier, self->journal, &(RunnerOptions){RUNNER_PEEK},
                      error) &&
           resume_tasks(self->invocation, self->earlier, self->history->index, self->options.changed, error);
}

static bool plan(Invoker *self, GError **error)
{
    Invocation *invocation = self->invocation;
    g_autoptr(Plan) made = plan_tasks(self->context, &self->options, self->engine, invocation, &self->sources, error);
    if (!made || !self->history)
        return made != NULL;
    FOR_EACH (Task, task, invocation->tasks)
        task->usual = index_usual(self->history->index, invocation->place, task->path);
    if (self->options.selection.with_upstream)
        reuse_unchanged(invocation, made, self->sources, self->history->index);
    else if (self->options.resume)
        return resume(self, error);
    return true;
}

static bool check(Invoker *self, GError **error)
{
    Engine *engine = self->engine;
    Invocation *invocation = self->invocation;
    g_autoptr(GPtrArray) to_run = g_ptr_array_new();
    FOR_EACH (Task, task, invocation->tasks)
        if (task->status != STATUS_REUSED)
            g_ptr_array_add(to_run, task);
    if (!(self->options.single_run ? check_single_run(&self->options, to_run, error)
                                   : check_separate_runs(to_run, error)) ||
        (self->journal && !guard_against_orphans(self->context, engine, self->history, invocation, error)) ||
        !engine->check(engine, to_run, error))
        return false;
    json_assign(&invocation->compute, engine->compute);
    json_assign(&invocation->deploy, engine->deploy);
    if (engine->most_at_once)
        invocation->jobs = MIN(invocation->jobs, (int)engine->most_at_once);
    return true;
}

// Makes the plan known to the project's other commands, unless one of them got there first.
static bool claim(Invoker *self, GError **error)
{
    if (!self->journal)
        return true;
    self->invocation->planned_at = invocation_now(self->invocation);
    self->claimed = history_lock(self->history, error) &&
                    guard_against_neighbours(self->history, self->invocation, error) &&
                    journal_write_plan(self->journal, self->invocation, error);
    history_unlock(self->history);
    return self->claimed;
}

static bool execute(Invoker *self, GError **error)
{
    const RunOptions *options = &self->options;
    self->context->observe(self->context->observer, EVENT_PLANNED, self->invocation, NULL);
    if (options->dry_run)
        return true;
    bool prepared = self->engine->prepare(self->engine, error);
    json_assign(&self->invocation->deploy, self->engine->deploy);
    RunnerOptions how = {RUNNER_RUN, options->keep_going, options->single_run, options->no_wait, self->sources->files};
    if (!prepared || !runner_run(self->context, self->engine, self->invocation, self->journal, &how, error))
        return false;
    bool handed_over = options->no_wait;
    FOR_EACH (const Task, task, self->invocation->tasks)
        handed_over &= task->status == STATUS_SUBMITTED || status_is_success(task->status);
    return handed_over || invocation_verdict(self->invocation, error);
}

// Whatever went wrong, the user must hear of what may still be running.
static void explain(const Invoker *self, GError **error)
{
    if (cancel_watch_fired(self->cancel_watch) && error_is(*error, ERROR_INTERRUPTED)) {
        (*error)->code = ERROR_FAILED;
        text_assign(&(*error)->message, "stopped by `databricks-run cancel`");
    }
    const Invocation *known = self->earlier && !self->claimed ? self->earlier : self->invocation;
    g_autoptr(GError) open = NULL;
    if (!*error || error_is(*error, ERROR_UNKNOWN) || invocation_verdict(known, &open) ||
        !error_is(open, ERROR_UNKNOWN))
        return;
    bool guard_said_no = !self->claimed && self->earlier && !error_is(*error, ERROR_UNREACHABLE);
    if (!guard_said_no && !error_is(*error, ERROR_INTERRUPTED))
        (*error)->code = ERROR_UNKNOWN;
    error_append(error, "%s", open->message);
}

static void close_record(Invoker *self, const GError *error)
{
    Invocation *invocation = self->invocation;
    g_autoptr(GError) cause = NULL;
    // A wrong command must not stand in the way of resuming the one before it.
    if (self->journal && !self->earlier && error_is(error, ERROR_USAGE)) {
        history_discard(self->history, invocation->id);
        text_assign(&invocation->id, NULL);
    } else if ((self->claimed || !self->earlier) && !journal_write_end(self->journal, invocation, &cause)) {
        user_tell(self->context->user, TONE_WARNING, "%s", cause->message);
    }
    if (self->options.dry_run || error_is(error, ERROR_CONFIG))
        return;
    g_autofree char *summary = invocation_summary(invocation);
    opslog_append(self->context->settings, self->context->user, self->options.role, "RUN", summary, !error);
}

static void invoker_clear(Invoker *self)
{
    g_clear_pointer(&self->cancel_watch, cancel_watch_free);
    g_clear_pointer(&self->engine, engine_free);
    g_clear_pointer(&self->journal, journal_free);
    g_clear_pointer(&self->history, history_free);
    g_clear_pointer(&self->earlier, invocation_free);
    cJSON_Delete(self->parameters);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Invoker, invoker_clear)

bool invoke(const Context *context, const RunOptions *options, Invocation *invocation, GError **error)
{
    g_auto(Invoker) self = {context, *options, invocation};
    g_autoptr(GError) cause = NULL;
    invocation->env = g_strdup(settings_env(context->settings));
    if (options_resolve(&self.options, context->settings, &cause))
        self.engine = engine_new(context, &self.options, &cause);
    if (self.engine) {
        identify(&self);
        if (open_record(&self, &cause) && plan(&self, &cause) && check(&self, &cause) && claim(&self, &cause))
            execute(&self, &cause);
        explain(&self, &cause);
    }
    invocation->duration = MAX(clock_epoch() - invocation->started_at, 1);
    invocation_end(invocation, cause);
    if (self.engine)
        close_record(&self, cause);
    return !cause || fail_with(error, &cause);
}
