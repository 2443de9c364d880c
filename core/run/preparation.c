#include "run/preparation.h"

#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/local/local_engine.h"
#include "engine/workspace/request.h"
#include "engine/workspace/workspace_engine.h"

Engine *engine_new(const Context *context, const RunOptions *options, GError **error)
{
    bool local;
    if (!settings_local_engine(context->settings, &local, error))
        return NULL;
    if (!local)
        return workspace_engine_new(context, options, error);
    const Compute *compute = &options->overrides.compute;
    const char *flag = options->no_wait      ? "--no-wait"
                       : options->single_run ? "--single-run"
                       : compute->cluster    ? "--cluster"
                       : compute->serverless ? "--serverless"
                                             : NULL;
    if (flag)
        return fail_null(error, ERROR_USAGE, "%s needs a workspace, and this environment has `engine: local`", flag);
    return local_engine_new(context->loop, context->user, context->settings);
}

static bool needs_environment(const RunOptions *options)
{
    const Compute *compute = &options->overrides.compute;
    bool needs =
        options->deploy || selection_needs_listing(&options->selection) || !(compute->cluster || compute->serverless);
    FOR_EACH (const char, name, options->selection.notebooks)
        needs |= *name != '/';
    return needs;
}

bool options_resolve(RunOptions *options, const Settings *settings, GError **error)
{
    const Selection *selection = &options->selection;
    int kinds = (selection->notebooks->len > 0) + (selection->layers->len > 0) + selection->pipeline;
    if (kinds > 1)
        return fail(error, ERROR_USAGE,
                    "give only one of: notebooks, --layer and --pipeline. For several layers, repeat --layer.");
    if (kinds == 0 && selection->select->len == 0 && selection->exclude->len == 0)
        return fail(error, ERROR_USAGE, "say what to run: --pipeline, --layer NAME or a notebook. See --help.");
    if (options->overrides.compute.cluster && options->overrides.compute.serverless)
        return fail(error, ERROR_USAGE, "give only one of --cluster and --serverless");
    if (options->force && !options->deploy)
        return fail(error, ERROR_USAGE, "--force only applies to --deploy");
    if ((options->resume || options->changed) && !settings_root(settings))
        return fail(error, ERROR_USAGE, "--resume and --changed need a project, where the record of runs is kept");
    options->single_run |= options->no_wait;
    options->selection.with_upstream = options->changed && !options->resume;
    g_auto(Rules) rules = {0};
    return (!needs_environment(options) || settings_require_env(settings, error)) &&
           settings_rules(settings, &rules, error) && (options->jobs || settings_jobs(settings, &options->jobs, error));
}

static bool add_task(const Settings *settings, const RunOptions *options, const char *root, const Step *step,
                     GPtrArray *tasks, GError **error)
{
    g_autofree char *path = workspace_path(root, step->notebook);
    Task *task = task_new(step->id, path, step->index);
    g_ptr_array_add(tasks, task);
    g_autoptr(GPtrArray) needs = step_selected_needs(step);
    FOR_EACH (const Step, need, needs)
        g_ptr_array_add(task->needs, tasks->pdata[need->index]);
    task->barrier = g_strdup(step->barrier);
    task->source_digest = g_strdup(step->source_digest);
    if (!settings_for_notebook(settings, step->notebook, &options->overrides, &task->settings, error))
        return false;
    task->parameters_digest = parameters_digest(task->settings.parameters);
    return true;
}

Plan *plan_tasks(const Context *context, const RunOptions *options, Engine *engine, Invocation *invocation,
                 Sources **sources, GError **error)
{
    if (!(*sources = engine->sources(engine, &options->selection, error)))
        return NULL;
    g_autoptr(Plan) plan = plan_make(&options->selection, context->settings, &options->overrides, *sources, error);
    if (!plan)
        return NULL;
    FOR_EACH (const Step, step, plan->steps) {
        if (!add_task(context->settings, options, (*sources)->root, step, invocation->tasks, error)) {
            g_ptr_array_set_size(invocation->tasks, 0);
            return NULL;
        }
    }
    const Selection *selection = &options->selection;
    const GPtrArray *typed = selection->notebooks->len ? selection->notebooks : selection->layers;
    g_autofree char *scope = typed->len ? text_join(typed, ",", 5) : g_strdup("pipeline");
    text_assign(&invocation->scope, scope);
    invocation->left_out = cJSON_CreateArray();
    FOR_EACH (const LeftOut, left_out, plan->left_out) {
        cJSON *entry = json_append_object(invocation->left_out);
        json_set_text(entry, "name", left_out->name);
        json_set_text(entry, "reason", left_out->reason);
    }
    FOR_EACH (const char, note, plan->notes)
        g_ptr_array_add(invocation->notes, g_strdup(note));
    FOR_EACH (const char, warning, plan->warnings)
        user_tell(context->user, TONE_WARNING, "%s", warning);
    return g_steal_pointer(&plan);
}

bool check_single_run(const RunOptions *options, const GPtrArray *tasks, GError **error)
{
    const char *flag = options->no_wait ? "--no-wait" : "--single-run";
    if (tasks->len > MOST_TASKS_IN_A_RUN)
        return fail(error, ERROR_USAGE, "a single run takes at most %d notebooks, and the plan has %u. Leave out %s.",
                    MOST_TASKS_IN_A_RUN, tasks->len, flag);
    FOR_EACH (const Task, task, tasks)
        if (task->settings.retries > 0)
            return fail(error, ERROR_USAGE,
                        "a single run can't retry, and %s has retries. Pass --retries 0, or leave out %s.", task->name,
                        flag);
    if (tasks->len > 1 && options->jobs > 1 && !options->keep_going)
        return fail(
            error, ERROR_USAGE,
            "with %s and -j the server runs the graph, and it neither limits the notebooks at once nor stops at "
            "a failure. Add --keep-going to accept that, or pass -j 1.",
            flag);
    if (tasks->len > 1 && options->jobs == 1 && options->keep_going)
        return fail(error, ERROR_USAGE,
                    "with %s the notebooks form a chain, which a failure ends. For --keep-going, add -j 2 to send the "
                    "graph instead.",
                    flag);
    return true;
}

bool check_separate_runs(const GPtrArray *tasks, GError **error)
{
    g_autoptr(GHashTable) tokens = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Task, task, tasks)
        if (task->status == STATUS_PLANNED && task->token && !g_hash_table_add(tokens, task->token))
            return fail(error, ERROR_USAGE,
                        "the command died while it was submitting a single run, and only that can be sent again "
                        "safely. Add --single-run.");
    return true;
}
