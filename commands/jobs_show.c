#include "jobs_show.h"

#include "base/each.h"
#include "bundle/job.h"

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

static cJSON *text_array(const GPtrArray *texts)
{
    cJSON *array = cJSON_CreateArray();
    FOR_EACH (const char, text, texts)
        json_append_text(array, text);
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
        json_append_text(artifacts, artifact->name);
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
    json_set_copy(details, "permissions", job->permissions);
    json_set_copy(details, "settings", job->settings);
    describe_local_files(job, details);
    json_set(details, "files", text_array(files));
    print_json(details);
    return true;
}

bool jobs_show(Cli *cli, GError **error)
{
    const char *typed = cli_operand(cli, 0);
    const char *job_file = typed && names_job_file(typed) ? typed : NULL;
    const Bundle *bundle = cli_bundle(cli, job_file, args.variables, error);
    if (!bundle)
        return false;
    if (!args.offline && !cli_api(cli, error))
        return false;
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
