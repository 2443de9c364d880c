#include "run/checkout.h"

#include "api/job_runs.h"
#include "base/each.h"
#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "bundle/library_inputs.h"
#include "bundle/local_path.h"
#include "bundle/overrides.h"
#include "deploy/job_folder.h"
#include "project/git.h"
#include "project/local_sources.h"

void checkout_free(Checkout *checkout)
{
    sources_free(checkout->sources);
    g_clear_pointer(&checkout->assembly, assembly_free);
    g_clear_pointer(&checkout->job, declared_job_free);
    cJSON_Delete(checkout->deployed);
    g_free(checkout);
}

// Unlike the compute, the settings' timeout and retries are for a folder's notebooks. Only flags override a job's.
static bool apply_overrides(DeclaredJob *job, const Settings *settings, const RunSettings *flags, GError **error)
{
    RunSettings wanted;
    if (!settings_for_notebook(settings, NULL, flags, &wanted, error))
        return false;
    declared_job_move(job, &wanted.compute);
    run_settings_clear(&wanted);
    declared_job_limit(job, flags->timeout, flags->retries);
    return true;
}

static Assembly *assemble(const DeclaredJob *job, GError **error)
{
    g_autoptr(GPtrArray) files = declared_job_files(job, error);
    return files ? assembly_of_files(job->sync_root, files, error) : NULL;
}

// What a build writes comes from the other files.
static Sources *sources_of(const Checkout *checkout, GError **error)
{
    g_autoptr(GHashTable) uncounted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) synced = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (const Item, item, assembly_items(checkout->assembly)) {
        g_hash_table_add(synced, item->path);
        if (declared_job_builds(checkout->job, item->path))
            g_hash_table_add(uncounted, g_strdup(item->path));
    }
    Sources *sources = assembly_sources(checkout->assembly, checkout->job->file_path, uncounted, error);
    // A library reaches the tasks even if its sources stay here, so those count among the plain files too.
    g_autofree char *libraries = sources ? library_inputs_digest(checkout->job, synced) : NULL;
    if (libraries) {
        g_autofree char *both = g_strconcat(sources->files, libraries, NULL);
        g_free(sources->files);
        sources->files = text_digest(both);
    }
    return sources;
}

Checkout *checkout_open(const Context *context, const RunOptions *options, Api *api, GError **error)
{
    const Bundle *bundle = options->bundle;
    g_autoptr(Checkout) checkout = g_new0(Checkout, 1);
    checkout->job = declared_job_resolve(bundle, api, bundle->is_job_file ? NULL : options->selection.job, error);
    if (!checkout->job || !apply_overrides(checkout->job, context->settings, &options->overrides, error))
        return NULL;
    FOR_EACH (const char, warning, checkout->job->warnings)
        user_tell(context->user, TONE_WARNING, "%s", warning);
    if (!declared_job_deployed(checkout->job, &checkout->deployed, error))
        return NULL;
    checkout->assembly = assemble(checkout->job, error);
    checkout->sources = checkout->assembly ? sources_of(checkout, error) : NULL;
    return checkout->sources ? g_steal_pointer(&checkout) : NULL;
}

static bool is_production(const DeclaredJob *job)
{
    return streq(job->mode, "production");
}

void checkout_remark(const Checkout *checkout, Plan *plan)
{
    if (!is_production(checkout->job))
        return;
    GString *remark = g_string_new(NULL);
    g_string_printf(remark, "%s is a production target", checkout->job->target);
    const cJSON *schedule = json_get(checkout->deployed, "schedule");
    if (schedule)
        g_string_append_printf(remark, ", and its deployed job has the schedule '%s' (%s)%s",
                               json_text_or(schedule, "quartz_cron_expression", ""),
                               json_text_or(schedule, "timezone_id", "UTC"),
                               json_is(schedule, "pause_status", "PAUSED") ? ", which is paused" : "");
    g_ptr_array_add(plan->remarks, g_string_free(remark, false));
}

// As for the Databricks CLI, a checkout that is on no branch passes, since that is what CI has.
static bool check_branch(const DeclaredJob *job, const Bundle *bundle, GError **error)
{
    g_autofree char *branch = job->git_branch ? git_branch(bundle->root) : NULL;
    if (!branch || streq(branch, job->git_branch))
        return true;
    return fail(error, ERROR_REFUSED,
                "the target %s is for the git branch %s, and this checkout is on %s. Switch to it, or name another "
                "target with --env.",
                job->target, job->git_branch, branch);
}

static bool check_deployed_job_is_idle(const Checkout *checkout, Api *api, GError **error)
{
    RunFilter filter = {.job_id = json_int(checkout->deployed, "job_id"), .active = true};
    if (!filter.job_id)
        return true;
    g_autoptr(Pager) active = runs_list(api, &filter);
    g_autoptr(GError) cause = NULL;
    cJSON *run = NULL;
    if (!pager_next(active, &run, &cause) && !error_is(cause, ERROR_NOT_FOUND)) {
        g_prefix_error(&cause, "cannot tell whether the deployed job %s is running: ", checkout->job->key);
        return fail_with(error, &cause);
    }
    if (!run)
        return true;
    return fail(error, ERROR_DUPLICATE, "the deployed job %s has an active run, %s %s\nWait for it, or cancel it.",
                checkout->job->key, json_text_or(run, "run_id", ""), json_text_or(run, "run_page_url", ""));
}

static bool get_consent(const DeclaredJob *job, Api *api, GError **error)
{
    g_autofree char *question =
        g_strdup_printf("%s is a production target. Run %s there, from this checkout?", job->target, job->key);
    if (!api->user->ask || user_confirms(api->user, question, false))
        return true;
    return !loop_interrupted(api->loop, error) && fail(error, ERROR_REFUSED, "%s was not run", job->key);
}

bool checkout_check(const Checkout *checkout, Api *api, const RunOptions *options, GError **error)
{
    if (!api)
        return true;
    if (!check_branch(checkout->job, options->bundle, error))
        return false;
    if (options->dry_run)
        return true;
    if (!check_deployed_job_is_idle(checkout, api, error))
        return false;
    return !is_production(checkout->job) || options->yes || get_consent(checkout->job, api, error);
}

bool checkout_prepare_deploy(Checkout *checkout, Api *api, const RunOptions *options, Deploy **deploy, GError **error)
{
    if (!api)
        return true;
    DeclaredJob *job = checkout->job;
    if (!options->dry_run && !declared_job_build(job, api->loop, api->user, error))
        return false;
    // A build may have made files to sync.
    bool has_built = !options->dry_run && job->artifacts->len > 0;
    Assembly *assembly = has_built ? assemble(job, error) : assembly_ref(checkout->assembly);
    if (!assembly)
        return false;
    if (assembly_items(assembly)->len == 0) {
        assembly_free(assembly);
        return true;
    }
    Destination destination = {job->file_path, job->bundle_name, job->target, .is_bundle = true};
    *deploy = deploy_prepare_assembly(api, assembly, &destination, options->force, error);
    return *deploy != NULL;
}

bool checkout_finish_deploy(const Checkout *checkout, Api *api, GError **error)
{
    if (!api)
        return true;
    if (!job_folder_upload_libraries(api, checkout->job, error))
        return false;
    bool has_folder = assembly_items(checkout->assembly)->len > 0 || checkout->job->uploads->len > 0;
    return !has_folder || job_folder_share(api, checkout->job, error);
}
