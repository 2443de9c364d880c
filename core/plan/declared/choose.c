#include "plan/declared/choose.h"

#include "base/each.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "notebook/notebook.h"
#include "settings/patterns.h"

#define MOST_KEYS_SHOWN 20

static void add_companion(JobTask *task, JobTask *other)
{
    if (other && other != task && !g_ptr_array_find(task->companions, other, NULL))
        g_ptr_array_add(task->companions, other);
}

// Such as {{tasks.load.values.rows}}, anywhere in its settings or parameters.
static void add_referenced(const TaskGraph *graph, JobTask *task, const GRegex *reference, const cJSON *settings)
{
    g_autofree char *text = json_print(settings);
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(reference, text, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *key = g_match_info_fetch(match, 1);
        add_companion(task, g_hash_table_lookup(graph->by_key, key));
    }
}

// For a task that reads a value of we don't know which other.
static void add_all_earlier_setters(const TaskGraph *graph, JobTask *task)
{
    g_autoptr(GHashTable) upstream = g_hash_table_new(NULL, NULL);
    g_hash_table_add(upstream, task);
    task_graph_add_needs(graph, upstream);
    FOR_EACH (JobTask, other, graph->tasks)
        if (other->scan && other->scan->values_set->len > 0 && g_hash_table_contains(upstream, other))
            add_companion(task, other);
}

// Whether it takes all of the task's needs to tell if it runs. Otherwise one that has succeeded can be left out, and
// the task still runs exactly when it would have.
static bool is_decided_by_all_needs(const JobTask *task)
{
    const char *run_if = job_task_run_if(task);
    if (!run_if)
        return task->has_other_gates;
    return text_in(run_if, "AT_LEAST_ONE_SUCCESS ALL_FAILED") || job_task_has_uncertain_need(task);
}

static void find_companions(const TaskGraph *graph, JobTask *task, const GRegex *reference)
{
    const cJSON *gate;
    cJSON_ArrayForEach (gate, task->gates)
        add_companion(task, g_hash_table_lookup(graph->by_key, json_text_or(gate, "task_key", "")));
    bool takes_all_needs = is_decided_by_all_needs(task);
    FOR_EACH (JobTask, need, task->needs)
        if (takes_all_needs || need->is_disabled)
            add_companion(task, need);

    add_referenced(graph, task, reference, task->settings);
    add_referenced(graph, task, reference, task->parameters);
    // We don't read a script or a wheel, which may ask for any value.
    if (json_get(task_work(task->settings), "spark_python_task") ||
        json_get(task_work(task->settings), "python_wheel_task"))
        add_all_earlier_setters(graph, task);
    if (!task->scan)
        return;
    FOR_EACH (const TaskValueRead, read, task->scan->values_read) {
        if (read->task_key)
            add_companion(task, g_hash_table_lookup(graph->by_key, read->task_key));
        else
            add_all_earlier_setters(graph, task);
    }
}

// A path may be typed from the working directory or from the top of the synced files.
static bool has_source(const JobTask *task, const char *pattern, const char *from_here)
{
    g_autofree char *stem = notebook_name(pattern);
    const char *extension = pattern + strlen(stem);
    FOR_EACH (const char, source, task->declared->sources) {
        if (!g_str_has_suffix(source, extension))
            continue;
        g_autofree char *name = notebook_name(source);
        if (streq(source, from_here) || notebook_matches(pattern, name) || notebook_matches(from_here, name))
            return true;
    }
    return false;
}

static void add_matches(const TaskGraph *graph, const DeclaredJob *job, const char *pattern, GHashTable *set)
{
    JobTask *named = g_hash_table_lookup(graph->by_key, pattern);
    if (named) {
        g_hash_table_add(set, named);
        return;
    }
    g_autofree char *absolute = g_canonicalize_filename(pattern, NULL);
    g_autofree char *from_here = path_relative(job->sync_root, absolute);
    FOR_EACH (JobTask, task, graph->tasks)
        if (notebook_matches(pattern, task->declared->key) || has_source(task, pattern, from_here))
            g_hash_table_add(set, task);
}

static void explain_no_match(const TaskGraph *graph, const DeclaredJob *job, const char *pattern, GError **error)
{
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    FOR_EACH (const JobTask, task, graph->tasks)
        g_ptr_array_add(keys, (char *)task->declared->key);
    g_autofree char *suggestion = text_suggestion(pattern, keys), *list = text_join(keys, ", ", MOST_KEYS_SHOWN);
    g_set_error(error, ERROR_DOMAIN, ERROR_USAGE,
                "no task of the job %s has the key or the source file '%s'.%s\nIts tasks are: %s", job->key, pattern,
                suggestion, list);
}

// The set of tasks that a selector such as "load+" covers.
static GHashTable *find_covered(const TaskGraph *graph, const DeclaredJob *job, const char *typed, GError **error)
{
    bool upstream, downstream;
    g_autofree char *pattern = selector_split(typed, &upstream, &downstream);
    g_autoptr(GHashTable) covered = g_hash_table_new(NULL, NULL), followers = g_hash_table_new(NULL, NULL);
    add_matches(graph, job, pattern, covered);
    if (g_hash_table_size(covered) == 0) {
        explain_no_match(graph, job, pattern, error);
        return NULL;
    }
    if (downstream) {
        add_matches(graph, job, pattern, followers);
        task_graph_add_followers(graph, followers);
    }
    if (upstream)
        task_graph_add_needs(graph, covered);
    FOR_EACH (JobTask, task, graph->tasks)
        if (g_hash_table_contains(followers, task))
            g_hash_table_add(covered, task);
    return g_steal_pointer(&covered);
}

// Adds the tasks that the selectors (char *) cover to `set`.
static bool add_covered(const TaskGraph *graph, const DeclaredJob *job, const GPtrArray *selectors, GHashTable *set,
                        GError **error)
{
    FOR_EACH (const char, typed, selectors) {
        g_autoptr(GHashTable) covered = find_covered(graph, job, typed, error);
        if (!covered)
            return false;
        FOR_EACH (JobTask, task, graph->tasks)
            if (g_hash_table_contains(covered, task))
                g_hash_table_add(set, task);
    }
    return true;
}

static bool bring_companions(const JobTask *task, GHashTable *excluded, Plan *plan, GError **error)
{
    FOR_EACH (JobTask, other, task->companions) {
        const char *key = task->declared->key, *other_key = other->declared->key;
        if (other->is_selected)
            continue;
        if (g_hash_table_contains(excluded, other))
            return fail(error, ERROR_USAGE,
                        "%s can't run without %s, which decides whether it runs or gives it a value. Exclude both, or "
                        "neither.",
                        key, other_key);
        other->is_selected = true;
        g_ptr_array_add(plan->remarks, g_strdup_printf("%s runs too, because %s can't run without it", other_key, key));
        if (!bring_companions(other, excluded, plan, error))
            return false;
    }
    return true;
}

static bool check_run_if(const JobTask *task, GError **error)
{
    const char *key = task->declared->key, *run_if = job_task_run_if(task);
    FOR_EACH (const JobTask, need, task->needs)
        if (run_if && !need->is_selected)
            return fail(error, ERROR_USAGE,
                        "%s: %s has `run_if: %s`, which would mean something else without %s. Select that too, or add "
                        "--exclude %s.",
                        task->declared->origin, key, run_if, need->declared->key, key);
    return true;
}

static bool mark_wanted(const TaskGraph *graph, const DeclaredJob *job, const Selection *selection,
                        GHashTable *excluded, Plan *plan, GError **error)
{
    g_autoptr(GHashTable) named = g_hash_table_new(NULL, NULL), selected = g_hash_table_new(NULL, NULL);
    if (!add_covered(graph, job, selection->notebooks, named, error))
        return false;
    if (!add_covered(graph, job, selection->select, selected, error))
        return false;
    if (!add_covered(graph, job, selection->exclude, excluded, error))
        return false;
    bool wants_all = selection->notebooks->len == 0 && selection->select->len == 0;
    bool any_is_wanted = false;
    FOR_EACH (JobTask, task, graph->tasks) {
        bool is_wanted = wants_all || g_hash_table_contains(named, task) || g_hash_table_contains(selected, task);
        task->is_selected = is_wanted && !g_hash_table_contains(excluded, task);
        if (is_wanted && !task->is_selected)
            plan_leave_out(plan, task->declared->key, "matches --exclude");
        any_is_wanted |= task->is_selected;
    }
    return any_is_wanted || fail(error, ERROR_USAGE, "--exclude leaves no task of the job %s to run", job->key);
}

bool tasks_choose(const TaskGraph *graph, const DeclaredJob *job, const Selection *selection, Plan *plan,
                  GError **error)
{
    g_autoptr(GRegex) reference = g_regex_new("\\{\\{\\s*tasks\\.`?([\\w-]+)", G_REGEX_RAW, 0, NULL);
    FOR_EACH (JobTask, task, graph->tasks)
        find_companions(graph, task, reference);
    g_autoptr(GHashTable) excluded = g_hash_table_new(NULL, NULL);
    if (!mark_wanted(graph, job, selection, excluded, plan, error))
        return false;
    FOR_EACH (const JobTask, task, graph->tasks)
        if (task->is_selected && !bring_companions(task, excluded, plan, error))
            return false;
    FOR_EACH (const JobTask, task, graph->tasks)
        if (task->is_selected && !check_run_if(task, error))
            return false;
    return true;
}
