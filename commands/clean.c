// clean: removes what we keep in a workspace in order to run things there.
#include "bundle/open.h"
#include "deploy/leases/claims.h"
#include "deploy/removal.h"
#include "engine/workspace/saved_job.h"
#include "services/service.h"

static struct {
    bool dry_run, force;
    const char *job_file;
    cJSON *variables;
} args;

static const Option options[] = {
    {"dry-run", 0, NULL, "show what would be removed, and change nothing", .flag = &args.dry_run},
    {"force", 0, NULL, "remove a bundle's folder even if it holds edits, of which no copy is kept",
     .flag = &args.force},
    {"job", 0, "FILE", "instead, remove our copies of this job file and the project's others", .text = &args.job_file},
    {"var", 0, "KEY=VALUE", "the value of one of the bundle's variables; repeats", .pairs = &args.variables},
    {.shared = &role_option},
    {0},
};

typedef struct {
    Cli *cli; // with the bundle, if there is one to clean
    // The project's, if its own saved job is to go. A bundle's target may be in another workspace.
    Settings *settings;
    Api *api;
    cJSON *removed; // {jobs, folder}
} Cleaning;

static void cleaning_clear(Cleaning *cleaning)
{
    g_clear_pointer(&cleaning->api, api_free);
    g_clear_pointer(&cleaning->settings, settings_free);
    cJSON_Delete(cleaning->removed);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Cleaning, cleaning_clear)

static bool open_bundle(Cli *cli, GError **error)
{
    if (args.job_file && !names_job_file(args.job_file))
        return fail(error, ERROR_USAGE,
                    "here --job takes a job file. A target's jobs share one folder, so `clean` without --job removes "
                    "our copies of them all.");
    if (!cli_bundle(cli, args.job_file, args.variables, error))
        return false;
    return cli_api(cli, error) != NULL;
}

static bool open_project(Cleaning *cleaning, GError **error)
{
    cleaning->settings = settings_load(common_args.project, common_args.env, error);
    if (!cleaning->settings || !settings_require_env(cleaning->settings, error))
        return false;
    Cli *cli = cleaning->cli;
    cleaning->api = api_new(cli_loop(cli), cli->user, cleaning->settings, common_args.profile, error);
    return cleaning->api != NULL;
}

static bool find_whether_env_is_target(bool *is_target, GError **error)
{
    *is_target = false;
    g_autofree char *root = bundle_find_root(common_args.project);
    if (!root || !common_args.env)
        return true;
    g_autoptr(Bundle) bundle = bundle_load(root, error);
    if (!bundle)
        return false;
    g_autoptr(GPtrArray) targets = bundle_targets(bundle);
    *is_target = g_ptr_array_find_with_equal_func(targets, common_args.env, g_str_equal, NULL);
    return true;
}

// Where a project has a bundle too, --env may name one of its environments, one of the bundle's targets, or both.
static bool open_what_is_meant(Cleaning *cleaning, GError **error)
{
    Cli *cli = cleaning->cli;
    if (args.job_file || bundle_stands_alone(common_args.project))
        return open_bundle(cli, error);
    bool is_target;
    if (!find_whether_env_is_target(&is_target, error))
        return false;
    if (!is_target)
        return cli_settings(cli, error) && open_project(cleaning, error);
    if (!open_bundle(cli, error))
        return false;
    g_autoptr(GPtrArray) environments = settings_environments(cli->settings);
    if (!g_ptr_array_find_with_equal_func(environments, common_args.env, g_str_equal, NULL))
        return true;
    return open_project(cleaning, error);
}

// These three add what they remove to `removed`, unless that is NULL.
static bool remove_jobs(SavedJob *job, bool dry_run, cJSON *removed, GError **error)
{
    g_autoptr(cJSON) jobs = saved_job_delete(job, dry_run, error);
    if (!jobs)
        return false;
    while (removed && jobs->child)
        cJSON_AddItemToArray(json_get(removed, "jobs"), cJSON_DetachItemFromArray(jobs, 0));
    return true;
}

static bool clean_project(const Cleaning *cleaning, bool dry_run, cJSON *removed, GError **error)
{
    g_autofree char *label = saved_job_label(cleaning->settings);
    g_autoptr(SavedJob) job = saved_job_new(cleaning->api, label);
    return remove_jobs(job, dry_run, removed, error);
}

static bool clean_bundle(Cli *cli, bool dry_run, cJSON *removed, GError **error)
{
    g_auto(OurFolder) ours = {0};
    if (!our_folder_find(cli->bundle, cli->api, &ours, error))
        return false;
    g_autofree char *files = bundle_file_path(cli->bundle, cli->api, error);
    if (!files || !claims_check_none(cli->api, files, settings_root(cli->settings), error))
        return false;
    bool has_folder;
    if (!removal_check(cli->api, &ours, args.force, &has_folder, error))
        return false;
    g_autoptr(GPtrArray) keys = bundle_jobs(cli->bundle);
    g_autoptr(SavedJob) copies = saved_job_all_copies(cli->api, ours.bundle_name, ours.target, keys);
    // No run may start until the folder is gone too.
    bool removes_folder = has_folder && !dry_run;
    if (removes_folder && !saved_job_hold(copies, error))
        return false;
    if (!remove_jobs(copies, dry_run, removed, error))
        return false;
    if (removes_folder && !removal_apply(cli->api, &ours, error))
        return false;
    if (has_folder)
        json_set_text(removed, "folder", ours.root_path);
    return true;
}

static bool remove_all(const Cleaning *cleaning, GError **error)
{
    Cli *cli = cleaning->cli;
    // What would refuse the second part must do so before the first has removed anything.
    bool has_both = cli->bundle && cleaning->settings;
    if (has_both && !clean_project(cleaning, true, NULL, error))
        return false;
    if (cli->bundle && !clean_bundle(cli, args.dry_run, cleaning->removed, error))
        return false;
    return !cleaning->settings || clean_project(cleaning, args.dry_run, cleaning->removed, error);
}

static void print_removed(const cJSON *removed, bool is_complete)
{
    const char *verb = args.dry_run ? "Would remove" : "Removed";
    const cJSON *jobs = json_get(removed, "jobs"), *job;
    cJSON_ArrayForEach (job, jobs)
        print("%s job %s: %s\n", verb, json_text(job, "job_id"), json_text(job, "name"));
    const char *folder = json_text(removed, "folder");
    if (folder)
        print("%s folder %s\n", verb, folder);
    if (is_complete && !jobs->child && !folder)
        print("There is nothing to remove.\n");
}

static bool clean(Cli *cli, GError **error)
{
    g_auto(Cleaning) cleaning = {cli, .removed = cJSON_CreateObject()};
    const cJSON *jobs = cJSON_AddArrayToObject(cleaning.removed, "jobs");
    if (!open_what_is_meant(&cleaning, error))
        return false;
    bool ok = remove_all(&cleaning, error);
    if (!common_args.json)
        print_removed(cleaning.removed, ok);
    else if (ok)
        print_json(cleaning.removed);
    if (args.dry_run)
        return ok;
    return log_outcome(cli, *error, "CLEAN", "jobs: %d removed%s", cJSON_GetArraySize(jobs),
                       json_get(cleaning.removed, "folder") ? ", with their folder" : "");
}

const Command clean_command = {
    "clean",
    "remove our saved jobs with their history, and our folder for a bundle's target",
    NULL,
    {options},
    "databricks-run clean --env dev --dry-run\n"
    "# what running job files has left\n"
    "databricks-run clean --env dev --job jobs/etl.json\n",
    clean,
};
