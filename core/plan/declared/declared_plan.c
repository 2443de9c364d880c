#include "plan/declared/declared_plan.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/backfill.h"
#include "plan/declared/choose.h"
#include "plan/declared/task_inputs.h"
#include "plan/result.h"

#include <string.h>

// What every task is given.
typedef struct {
    cJSON *of_job;  // the job's parameters, with the values that they are to have
    cJSON *widgets; // the other values from the command line and the settings
} GivenParameters;

static void given_parameters_clear(GivenParameters *given)
{
    cJSON_Delete(given->of_job);
    cJSON_Delete(given->widgets);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GivenParameters, given_parameters_clear)

static bool sort_out_parameters(const DeclaredJob *job, const Settings *settings, const cJSON *typed,
                                GivenParameters *given, GError **error)
{
    given->widgets = settings_parameters(settings, typed, error);
    if (!given->widgets)
        return false;
    given->of_job = cJSON_CreateObject();
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, json_get(job->settings, "parameters")) {
        const char *name = json_text_or(parameter, "name", "");
        g_autoptr(cJSON) value = cJSON_DetachItemFromObjectCaseSensitive(given->widgets, name);
        const char *text = value ? value->valuestring : json_text_or(parameter, "default", "");
        cJSON_AddStringToObject(given->of_job, name, text);
    }
    return true;
}

// Whether a for_each_task gives each iteration its own value of this widget.
static bool takes_loop_input(const JobTask *task, const char *key)
{
    const cJSON *declared = json_get(task_work(task->settings), "notebook_task.base_parameters");
    const char *value = json_text_or(cJSON_GetObjectItemCaseSensitive(declared, key), NULL, "");
    return json_get(task->settings, "for_each_task") && g_regex_match_simple("\\{\\{\\s*input\\b", value, 0, 0);
}

// With one value in place of a loop's input, every iteration would do the same work.
static cJSON *widgets_for(const JobTask *task, const GivenParameters *given)
{
    cJSON *widgets = cJSON_CreateObject();
    const cJSON *widget;
    cJSON_ArrayForEach (widget, given->widgets)
        if (!takes_loop_input(task, widget->string))
            cJSON_AddStringToObject(widgets, widget->string, widget->valuestring);
    return widgets;
}

// The server lets a job's parameter override a notebook's of the same name.
static void find_parameters(JobTask *task, const GivenParameters *given)
{
    const cJSON *notebook_task = json_get(task_work(task->settings), "notebook_task");
    task->parameters = cJSON_CreateObject();
    if (notebook_task) {
        json_merge(task->parameters, json_get(notebook_task, "base_parameters"));
        g_autoptr(cJSON) widgets = widgets_for(task, given);
        json_merge(task->parameters, widgets);
    }
    json_merge(task->parameters, given->of_job);
}

// A value that the server fills in, such as {{input}}, could be anything.
static const Scan *scan_task(Loader *loader, const JobTask *task)
{
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, task->parameters)
        if (strstr(json_text_or(parameter, NULL, ""), "{{"))
            return loader_scan_launched(loader, task->notebook);
    return loader_scan(loader, task->notebook, task->parameters);
}

static bool scan_notebooks(const TaskGraph *graph, Loader *loader, Launches *launches, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new(), scans = g_ptr_array_new();
    FOR_EACH (JobTask, task, graph->tasks) {
        if (!json_get(task_work(task->settings), "notebook_task") || !task_runs_checkout(task))
            continue;
        task->notebook = notebook_name(task->declared->sources->pdata[0]);
        g_ptr_array_add(names, task->notebook);
    }
    if (!loader_read(loader, names, error))
        return false;
    FOR_EACH (JobTask, task, graph->tasks) {
        task->scan = task->notebook ? scan_task(loader, task) : NULL;
        if (task->scan)
            g_ptr_array_add(scans, (Scan *)task->scan);
    }
    return launches_read(launches, scans, error);
}

static bool may_read_widget(const JobTask *task, const char *key)
{
    const cJSON *notebook_task = json_get(task_work(task->settings), "notebook_task");
    if (!notebook_task)
        return false;
    if (!task->scan || task->scan->any_widget || task->scan->has_unseen_code)
        return true;
    return cJSON_GetObjectItemCaseSensitive(json_get(notebook_task, "base_parameters"), key) ||
           g_ptr_array_find_with_equal_func(task->scan->widgets, key, g_str_equal, NULL);
}

// Whether a list of arguments, as for a script, has --KEY with a value that no earlier task gives.
static bool has_own_argument(const cJSON *arguments, const char *key)
{
    g_autofree char *wanted = g_strdelimit(g_strconcat("--", key, NULL), "_", '-');
    const cJSON *argument;
    cJSON_ArrayForEach (argument, arguments) {
        const char *text = json_text_or(argument, NULL, ""), *equals = strchr(text, '=');
        g_autofree char *name = g_strdelimit(g_strndup(text, strcspn(text, "=")), "_", '-');
        if (streq(name, wanted))
            return !strstr(equals ? equals : json_text_or(argument->next, NULL, ""), TASK_REFERENCE);
    }
    return false;
}

// Whether a task that is no notebook is declared with a value of that name. Only a job's parameter can replace that.
static bool has_own_value(const JobTask *task, const char *key)
{
    static const char *const places[] = {"python_wheel_task.named_parameters", "python_wheel_task.parameters",
                                         "spark_python_task.parameters",       "spark_jar_task.parameters",
                                         "spark_submit_task.parameters",       "sql_task.parameters",
                                         "run_job_task.job_parameters"};
    for (size_t i = 0; i < G_N_ELEMENTS(places); i++) {
        const cJSON *values = json_get(task_work(task->settings), places[i]);
        const cJSON *named = cJSON_GetObjectItemCaseSensitive(values, key);
        if (named && !strstr(json_text_or(named, NULL, ""), TASK_REFERENCE))
            return true;
        if (cJSON_IsArray(values) && has_own_argument(values, key))
            return true;
    }
    return false;
}

// A value that nothing reads is most likely misspelt, and the job would run with its default in silence.
static bool check_unread(const TaskGraph *graph, const GivenParameters *given, const char *key, bool is_each,
                         Plan *plan, GError **error)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const cJSON *parameter = given->of_job->child; parameter; parameter = parameter->next)
        g_ptr_array_add(names, parameter->string);
    g_autofree char *suggestion = text_suggestion(key, names);
    bool has_notebook = false;
    FOR_EACH (const JobTask, task, graph->tasks) {
        has_notebook |= task->is_selected && json_get(task_work(task->settings), "notebook_task");
        if (task->is_selected && task->scan)
            g_ptr_array_extend(names, task->scan->widgets, NULL, NULL);
    }
    const char *flag = is_each ? "--each" : "--param";
    if (!has_notebook || *suggestion)
        return fail(error, ERROR_USAGE, "%s %s: the job has no such parameter, and no notebook reads it.%s", flag, key,
                    suggestion);
    if (is_each && names->len > 0)
        return backfill_refuse_unread(key, names, error);
    g_ptr_array_add(
        plan->warnings,
        g_strdup_printf("%s %s: the job has no such parameter, and no notebook seems to read it", flag, key));
    return true;
}

// A parameter from the command line has to reach the tasks that it is meant for.
static bool check_typed(const TaskGraph *graph, const GivenParameters *given, const char *key, bool is_each, Plan *plan,
                        GError **error)
{
    if (cJSON_GetObjectItemCaseSensitive(given->of_job, key))
        return true;
    const char *flag = is_each ? "--each" : "--param";
    bool is_read = false;
    FOR_EACH (const JobTask, task, graph->tasks) {
        if (task->is_selected && takes_loop_input(task, key))
            return fail(error, ERROR_USAGE,
                        "%s %s: the task %s is a loop, which gives each iteration its own value of that.\n"
                        "To run it for other values, take its `inputs` from a job parameter of another name.",
                        flag, key, task->declared->key);
        if (task->is_selected && has_own_value(task, key))
            return fail(error, ERROR_USAGE,
                        "%s %s would not reach the task %s, which is declared with a value of its own.\n"
                        "Add %s to the job's `parameters`, and give the task {{job.parameters.%s}}.",
                        flag, key, task->declared->key, key, key);
        is_read |= task->is_selected && may_read_widget(task, key);
    }
    return is_read || check_unread(graph, given, key, is_each, plan, error);
}

static bool check_obstacles(const TaskGraph *graph, GError **error)
{
    FOR_EACH (const JobTask, task, graph->tasks)
        if (task->is_selected && task->declared->obstacle)
            return fail(error, ERROR_USAGE, "%s: the task %s %s", task->declared->origin, task->declared->key,
                        task->declared->obstacle);
    return true;
}

// Serverless compute retries by itself, as often as it sees fit.
static int most_retries(const cJSON *task, bool is_serverless)
{
    gint64 retries = json_int(task, "max_retries");
    bool has_no_limit = retries < 0 || (is_serverless && !json_true(task, "disable_auto_optimization"));
    return has_no_limit ? G_MAXINT : (int)MIN(retries, G_MAXINT);
}

static void describe_how_it_runs(Step *step, const DeclaredJob *job, const JobTask *task, const GivenParameters *given)
{
    const cJSON *work = task_work(task->settings);
    step->compute.cluster = g_strdup(json_text(work, "existing_cluster_id"));
    step->retries = most_retries(work, task_is_serverless(job->settings, work));
    Declaration *declaration = step->declaration;
    declaration->job_parameters = cJSON_Duplicate(given->of_job, true);
    declaration->widgets = json_get(work, "notebook_task") ? widgets_for(task, given) : NULL;
    step->parameters_digest = parameters_digest(task->parameters);
}

static void add_step(Plan *plan, const DeclaredJob *job, JobTask *task)
{
    Step *step = plan_add(plan, task->declared->key, task->is_selected);
    task->step = step;
    step->task_key = g_strdup(task->declared->key);
    step->notebook = g_strdup(task->notebook);
    step->path = g_strdup(task_code_path(task));
    step->identity = g_strdup_printf("%s %s %s", job->bundle_name, job->key, task->declared->key);
    FOR_EACH (const JobTask, need, task->needs)
        if (!g_ptr_array_find(step->needs, need->step, NULL))
            g_ptr_array_add(step->needs, need->step);
    step->declaration = g_new(Declaration, 1);
    *step->declaration = (Declaration){
        .depends_on = cJSON_Duplicate(json_get(task->settings, "depends_on"), true),
        .gates = cJSON_Duplicate(task->gates, true),
        .has_other_gates = task->has_other_gates,
        .is_condition = json_get(task->settings, "condition_task") != NULL,
        .follows_failure = task->follows_failure,
    };
}

static void add_steps(Plan *plan, const TaskGraph *graph, const DeclaredJob *job, const GivenParameters *given,
                      const CodeReader *reader)
{
    FOR_EACH (JobTask, task, graph->tasks)
        add_step(plan, job, task);
    FOR_EACH (const JobTask, task, graph->tasks) {
        if (!task->is_selected)
            continue;
        describe_how_it_runs(task->step, job, task, given);
        task_describe_inputs(task, job, reader, plan);
        FOR_EACH (const JobTask, companion, task->companions)
            g_ptr_array_add(task->step->value_sources, companion->step);
    }
}

Plan *declared_plan(const DeclaredJob *job, const Selection *selection, const Settings *settings, const cJSON *typed,
                    Sources *sources, GError **error)
{
    g_autoptr(TaskGraph) graph = task_graph_new(job, error);
    g_auto(GivenParameters) given = {0};
    if (!graph || !sort_out_parameters(job, settings, typed, &given, error))
        return NULL;
    FOR_EACH (JobTask, task, graph->tasks)
        find_parameters(task, &given);
    g_autoptr(Loader) loader = loader_new(sources);
    g_autoptr(Launches) launches = launches_new(loader);
    if (!scan_notebooks(graph, loader, launches, error))
        return NULL;

    g_autoptr(Plan) plan = plan_new();
    plan->is_declared = true;
    if (!tasks_choose(graph, job, selection, plan, error) || !check_obstacles(graph, error))
        return NULL;
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, typed)
        if (!check_typed(graph, &given, parameter->string, streq(parameter->string, selection->each), plan, error))
            return NULL;
    add_steps(plan, graph, job, &given, &(CodeReader){loader, launches});
    return g_steal_pointer(&plan);
}
