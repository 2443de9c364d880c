#include "engine/workspace/active_runs.h"

#include "api/job_runs.h"
#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/workspace/saved_job.h"
#include "engine/workspace/tags.h"

// After a wait as long as this, what we know of the active runs is out of date.
#define STALE_AFTER (5 * SECOND)

struct ActiveRuns {
    Api *api;
    Pager *listing; // what has been read from it was checked
    Millis listed_at;
};

void active_runs_look_again(ActiveRuns *active)
{
    pager_free(active->listing);
    active->listing = runs_list(active->api, &(RunFilter){.active = true, .with_tasks = true});
    active->listed_at = clock_now();
}

ActiveRuns *active_runs_new(Api *api)
{
    ActiveRuns *active = g_new0(ActiveRuns, 1);
    active->api = api;
    active_runs_look_again(active);
    return active;
}

void active_runs_free(ActiveRuns *active)
{
    pager_free(active->listing);
    g_free(active);
}

// Two steps are duplicates if they agree in this. `name` is the notebook's path, or the key of a declared job's task.
static char *duplicate_key(const char *name, const char *parameters_digest)
{
    return g_strconcat(parameters_digest, workspace_plain_path(name), NULL);
}

static bool check_run(Api *api, const cJSON *run, const char *name_field, GHashTable *steps_by_key, GError **error)
{
    g_autoptr(cJSON) tasks = run_all_tasks(api, run, error);
    if (!tasks)
        return false;
    const cJSON *task;
    cJSON_ArrayForEach (task, tasks) {
        g_autofree char *digest = task_parameters_digest(run, task);
        g_autofree char *key = duplicate_key(json_text_or(task, name_field, ""), digest);
        const Step *step = g_hash_table_lookup(steps_by_key, key);
        const char *id = json_text_or(run, "run_id", "");
        if (step && !run_has_ended(task))
            return fail(error, ERROR_DUPLICATE,
                        "%s is already running with the same parameters, as run %s %s\n"
                        "If the command that started it has died, add --resume to follow it. Otherwise wait for "
                        "it, or stop it with `databricks-run runs cancel %s`.",
                        step->id, id, json_text_or(run, "run_page_url", ""), id);
    }
    return true;
}

// On a development target everyone works on things of their own, so only our own copy of the job counts.
static bool is_run_of_a_copy(const ActiveRuns *active, const cJSON *run, const Invocation *invocation,
                             const DeclaredJob *job)
{
    const char *user = json_text_or(active->api->identity, "userName", "");
    g_autofree char *name = g_strdup_printf(JOB_NAME_FORMAT, invocation->job_label, user);
    if (!streq(job->mode, "development"))
        name[strlen(name) - strlen(user) - strlen(")")] = '\0';
    return g_str_has_prefix(json_text_or(run, "run_name", ""), name);
}

bool active_runs_check(ActiveRuns *active, const Invocation *invocation, const DeclaredJob *job, const GPtrArray *steps,
                       GError **error)
{
    if (clock_now() - active->listed_at > clock_from_wall(STALE_AFTER))
        active_runs_look_again(active);
    g_autoptr(GHashTable) steps_by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (Step, step, steps) {
        const char *path = json_text_or(step->task, "notebook_task.notebook_path", step->path);
        g_hash_table_insert(steps_by_key, duplicate_key(job ? step->task_key : path, step->parameters_digest), step);
    }
    for (;;) {
        cJSON *run;
        if (!pager_next(active->listing, &run, error)) {
            g_prefix_error(error, "cannot list the active runs: ");
            return false;
        }
        if (!run)
            return true;
        bool is_alike = job ? is_run_of_a_copy(active, run, invocation, job) : run_is_ours(run);
        if (!is_alike || run_belongs_to(run, invocation))
            continue;
        if (!check_run(active->api, run, job ? "task_key" : "notebook_task.notebook_path", steps_by_key, error))
            return false;
    }
}
