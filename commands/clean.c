// clean: removes what we keep in a workspace in order to run things there.
#include "engine/workspace/saved_job.h"
#include "services/service.h"

static struct {
    bool dry_run;
} args;

static const Option options[] = {
    {"dry-run", 0, NULL, "show what would be removed, and change nothing", .flag = &args.dry_run},
    {.shared = &role_option},
    {0},
};

static void report(const cJSON *jobs)
{
    if (common_args.json) {
        g_autoptr(cJSON) document = cJSON_CreateObject();
        json_set(document, "jobs", cJSON_Duplicate(jobs, true));
        print_json(document);
        return;
    }
    const cJSON *job;
    cJSON_ArrayForEach (job, jobs)
        print("%s job %s: %s\n", args.dry_run ? "Would remove" : "Removed", json_text(job, "job_id"),
              json_text(job, "name"));
    if (!jobs->child)
        print("There is nothing to remove.\n");
}

static bool clean(Cli *cli, GError **error)
{
    if (!cli_settings(cli, error) || !settings_require_env(cli->settings, error) || !cli_api(cli, error))
        return false;
    g_autofree char *label = saved_job_label(cli->settings);
    g_autoptr(SavedJob) job = saved_job_new(cli->api, label);
    g_autoptr(cJSON) removed = saved_job_delete(job, args.dry_run, error);
    if (removed)
        report(removed);
    if (args.dry_run)
        return removed != NULL;
    return log_outcome(cli, *error, "CLEAN", "jobs: %d removed", cJSON_GetArraySize(removed));
}

const Command clean_command = {
    "clean",
    "remove the saved job that shared runs use, with its history",
    NULL,
    {options},
    "databricks-run clean --env dev --dry-run\n",
    clean,
};
