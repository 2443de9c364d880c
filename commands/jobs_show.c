#include "jobs_show.h"

#include "base/each.h"
#include "bundle/artifacts.h"

static struct {
    cJSON *variables;
    bool offline, build, details;
} args;

const Option jobs_show_options[] = {
    {"var", 0, "KEY=VALUE", "the value of one of the bundle's variables", .pairs = &args.variables},
    {"offline", 0, NULL, "use no workspace, and leave as written what only one could resolve", .flag = &args.offline},
    {"build", 0, NULL, "build the job's artifacts, and show its libraries as they would be uploaded",
     .flag = &args.build},
    {"details", 0, NULL, "also show its target, permissions, local files and deployed job", .flag = &args.details},
    {0},
};

// With a bundle, --env is a target, which the project's own files need not know.
static Settings *load_settings(Cli *cli, GError **error)
{
    g_autofree char *file = g_build_filename(common_args.project ? common_args.project : ".", PROJECT_FILE, NULL);
    if (common_args.project && !g_file_test(file, G_FILE_TEST_EXISTS)) {
        cli->settings = settings_new_empty();
        return cli->settings;
    }
    cli->settings = settings_load(common_args.project, NULL, error);
    if (!cli->settings || !common_args.env)
        return cli->settings;
    g_autoptr(GPtrArray) environments = settings_environments(cli->settings);
    if (!g_ptr_array_find_with_equal_func(environments, common_args.env, g_str_equal, NULL))
        return cli->settings;
    g_clear_pointer(&cli->settings, settings_free);
    return cli_settings(cli, error);
}

static Bundle *load_bundle(const Settings *settings, const char *job_file, GError **error)
{
    g_autofree char *root = bundle_find_root(common_args.project);
    if (job_file)
        return bundle_load_job_file(job_file, settings_root(settings) ? settings_root(settings) : root, error);
    if (!root)
        return fail_null(error, ERROR_USAGE,
                         "there is no databricks.yml in this folder or above it. Name the bundle with --project DIR, "
                         "or give a job file. For a job in the workspace, use `databricks-run jobs get`.");
    return bundle_load(root, error);
}

static cJSON *text_array(const GPtrArray *texts)
{
    cJSON *array = cJSON_CreateArray();
    FOR_EACH (const char, text, texts)
        cJSON_AddItemToArray(array, cJSON_CreateString(text));
    return array;
}

static void describe_local_files(const DeclaredJob *job, cJSON *details)
{
    json_set_text(details, "sync_root", job->sync_root);
    cJSON *sources = json_set(details, "sources", cJSON_CreateObject());
    FOR_EACH (const DeclaredTask, task, job->tasks)
        cJSON_AddItemToObject(sources, task->key, text_array(task->sources));
    cJSON *artifacts = json_set(details, "artifacts", cJSON_CreateArray());
    FOR_EACH (const Artifact, artifact, job->artifacts)
        cJSON_AddItemToArray(artifacts, cJSON_CreateString(artifact->name));
    cJSON *uploads = json_set(details, "uploads", cJSON_CreateObject());
    FOR_EACH (const LibraryUpload, upload, job->uploads)
        cJSON_AddStringToObject(uploads, upload->local, upload->remote);
}

static bool print_details(const DeclaredJob *job, GError **error)
{
    g_autoptr(GPtrArray) files = declared_job_files(job, error);
    if (!files)
        return false;
    cJSON *deployed;
    if (!declared_job_deployed(job, &deployed, error))
        return false;
    g_autoptr(cJSON) details = cJSON_CreateObject();
    json_set_text(details, "key", job->key);
    json_set_text(details, "name", job->name);
    json_set_text(details, "bundle", job->bundle_name);
    json_set_text(details, "target", job->target);
    json_set_text(details, "mode", job->mode);
    json_set_text(details, "git_branch", job->git_branch);
    json_set_text(details, "host", job->host);
    json_set_text(details, "profile", job->profile);
    json_set_text(details, "root_path", job->root_path);
    json_set_text(details, "file_path", job->file_path);
    json_set_text(details, "artifact_path", job->artifact_path);
    json_set(details, "deployed", deployed);
    json_set(details, "permissions", cJSON_Duplicate(job->permissions, true));
    json_set(details, "settings", cJSON_Duplicate(job->settings, true));
    describe_local_files(job, details);
    json_set(details, "files", text_array(files));
    print_json(details);
    return true;
}

bool jobs_show(Cli *cli, GError **error)
{
    const char *typed = cli_operand(cli, 0);
    const char *job_file = typed && names_job_file(typed) ? typed : NULL;
    if (!load_settings(cli, error))
        return false;
    g_autoptr(Bundle) bundle = load_bundle(cli->settings, job_file, error);
    if (!bundle || !bundle_select(bundle, common_args.env, args.variables, error))
        return false;
    if (!args.offline) {
        cli->api = bundle_connect(bundle, cli_loop(cli), cli->user, cli->settings, common_args.profile, error);
        if (!cli->api)
            return false;
    }
    g_autoptr(DeclaredJob) job = declared_job_resolve(bundle, cli->api, job_file ? NULL : typed, error);
    if (!job)
        return false;
    FOR_EACH (const char, warning, job->warnings)
        user_tell(cli->user, TONE_WARNING, "%s", warning);
    if (args.build && !declared_job_build(job, cli_loop(cli), cli->user, error))
        return false;
    if (args.details)
        return print_details(job, error);
    print_json(job->settings);
    return true;
}
