#include "plan/tasks.h"

#include "base/each.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "project/repository.h"
#include "settings/secrets.h"

#include <string.h>

static void add_fields_with_effect(GPtrArray *fields, const cJSON *object)
{
    const cJSON *field;
    cJSON_ArrayForEach (field, object)
        if (!text_in(field->string, WITHOUT_EFFECT_ON_RESULTS))
            g_ptr_array_add(fields, (cJSON *)field);
}

static char *digest_settings(const cJSON *task, const cJSON *submit)
{
    g_autoptr(GPtrArray) fields = g_ptr_array_new();
    add_fields_with_effect(fields, task);
    add_fields_with_effect(fields, submit);
    if (fields->len == 0)
        return g_strdup("");
    g_ptr_array_sort(fields, json_compare_keys);
    g_autoptr(cJSON) sorted = cJSON_CreateObject();
    FOR_EACH (const cJSON, field, fields)
        cJSON_AddItemToObject(sorted, field->string, cJSON_Duplicate(field, true));
    return secrets_digest_json(sorted);
}

// It takes what is in the run settings.
static void make_task(Step *step, RunSettings *run_settings, const cJSON *passed_through)
{
    const char *given_key = run_settings->task_key.text;
    step->task_key = given_key ? g_strdup(given_key) : task_key_for(step->id);
    g_autoptr(cJSON) parameters = cJSON_CreateObject();
    json_merge(parameters, json_get(passed_through, "notebook_task.base_parameters"));
    json_merge(parameters, run_settings->parameters);
    step->parameters_digest = parameters_digest(run_settings->parameters);
    step->task = cJSON_CreateObject();
    json_merge(step->task, passed_through);
    json_set_text(step->task, "notebook_task.notebook_path", step->path);
    json_set_text(step->task, "notebook_task.source", "WORKSPACE");
    if (parameters->child)
        json_set(step->task, "notebook_task.base_parameters", g_steal_pointer(&parameters));
    step->timeout = run_settings->timeout;
    step->retries = run_settings->retries;
    step->compute = run_settings->compute;
    run_settings->compute = (Compute){0};
    run_settings_clear(run_settings);
}

// The workspace's copy only serves for planning then, so we never see the code that runs.
static void take_code_from_git(Step *step, const char *folder, const char *root)
{
    if (*step->notebook == '/') // it lies outside the project's folder
        return;
    g_autofree char *path =
        g_build_filename(folder, step->path + strlen(root) + strspn(step->path + strlen(root), "/"), NULL);
    json_set_text(step->task, "notebook_task.notebook_path", path);
    json_set_text(step->task, "notebook_task.source", "GIT");
    step->has_unseen_code = true;
}

// Sets *folder if the notebooks are to come from git.
static bool find_git_folder(const Settings *settings, const cJSON *task, const cJSON *submit, char **folder,
                            GError **error)
{
    if (!json_get(submit, "git_source") || json_is(task, "notebook_task.source", "WORKSPACE"))
        return true;
    *folder = sources_in_repository(settings, error);
    return *folder != NULL;
}

// Such a file may be anywhere, and is read when a task starts.
static bool has_env_files(const cJSON *submit)
{
    const cJSON *variables;
    cJSON_ArrayForEach (variables, json_get(submit, "environment_variables"))
        if (json_get(variables, "spec.files"))
            return true;
    return false;
}

static bool check_libraries(const Step *step, GError **error)
{
    if (!step->compute.serverless || cJSON_GetArraySize(json_get(step->task, "libraries")) == 0)
        return true;
    return fail(error, ERROR_CONFIG,
                "%s is to run on serverless compute, which refuses `task: libraries`. List the packages in an "
                "environment instead:\n"
                "  submit:\n"
                "    environments:\n"
                "      - environment_key: main\n"
                "        spec: {environment_version: \"4\", dependencies: [PACKAGE==VERSION]}\n"
                "  task: {environment_key: main}",
                step->id);
}

// The local engine has no use for them, so there a variable that they lack is no error.
static bool read_passed_through(const Settings *settings, cJSON **task, cJSON **submit, GError **error)
{
    bool is_local;
    if (!settings_local_engine(settings, &is_local, error))
        return false;
    if (is_local)
        return true;
    return settings_object(settings, "submit", submit, error) && settings_object(settings, "task", task, error);
}

// The keys that we make differ from each other, so of two equal keys at least one is from the settings.
static bool check_keys_are_unique(const GPtrArray *candidates, const Analysis *analysis, GError **error)
{
    g_autoptr(GHashTable) by_key = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Candidate, candidate, candidates) {
        if (!candidate->selected)
            continue;
        const Candidate *other = g_hash_table_lookup(by_key, candidate->step->task_key);
        g_hash_table_insert(by_key, candidate->step->task_key, candidate);
        if (!other)
            continue;
        RunSettings run;
        if (!analysis_run_settings(analysis, candidate->task_key ? candidate : other, &run, error))
            return false;
        g_set_error(error, ERROR_DOMAIN, ERROR_CONFIG,
                    "%s: task_key: both %s and %s would have the key '%s'. A key can belong to only one step.",
                    run.task_key.origin, other->id, candidate->id, candidate->step->task_key);
        run_settings_clear(&run);
        return false;
    }
    return true;
}

bool plan_add_tasks(Plan *plan, const GPtrArray *candidates, const Analysis *analysis, const char *root, GError **error)
{
    g_autoptr(cJSON) passed_through = NULL;
    if (!read_passed_through(analysis->settings, &passed_through, &plan->run_settings, error))
        return false;
    g_autofree char *git_folder = NULL;
    if (!find_git_folder(analysis->settings, passed_through, plan->run_settings, &git_folder, error))
        return false;
    if (git_folder && root)
        g_ptr_array_add(
            plan->remarks,
            g_strdup_printf("the code comes from `git_source`, but the notebooks and their order from %s", root));
    g_autofree char *settings_digest = digest_settings(passed_through, plan->run_settings);
    bool any_key_is_given = false;
    FOR_EACH (const Candidate, candidate, candidates) {
        Step *step = candidate->step;
        step->path = workspace_path(root, step->notebook);
        const char *values = step->id + strlen(step->notebook);
        if (*values)
            step->identity = g_strconcat(workspace_plain_path(step->path), values, NULL);
        if (!candidate->selected)
            continue;
        RunSettings run_settings;
        if (!analysis_run_settings(analysis, candidate, &run_settings, error))
            return false;
        make_task(step, &run_settings, passed_through);
        if (!check_libraries(step, error))
            return false;
        if (git_folder && root)
            take_code_from_git(step, git_folder, root);
        step->settings_digest = g_strdup(settings_digest);
        step->has_unseen_code |= has_env_files(plan->run_settings);
        any_key_is_given |= candidate->task_key != NULL;
    }
    return !any_key_is_given || check_keys_are_unique(candidates, analysis, error);
}
