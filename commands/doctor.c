// `doctor`: checks what a run depends on, changes nothing, and gives a fix for each failure.
#include "api/clusters.h"
#include "api/identity.h"
#include "api/resolve.h"
#include "api/workspace.h"
#include "base/each.h"
#include "base/text.h"
#include "bundle/open.h"
#include "cli/cli.h"
#include "cli/selection.h"
#include "project/assemble.h"
#include "run/planning.h"

#include <string.h>

typedef struct {
    Cli *cli;
    cJSON *checks;
    GError *first_failure;
    // What the checks so far have found.
    bool local, ordered; // `ordered`: the settings spell out a pipeline
    bool has_folder;
    char *folder, *user;
    Compute compute;
    cJSON *cluster;
    Call *me, *folder_status, *cluster_lookup, *runs;
    // For a bundle.
    const char *job;         // the one that --job names, or that is being checked
    GPtrArray *job_clusters; // char *: the all-purpose clusters that its jobs run on
} Doctor;

static void doctor_clear(Doctor *doctor)
{
    cJSON_Delete(doctor->checks);
    g_clear_error(&doctor->first_failure);
    g_free(doctor->folder);
    g_free(doctor->user);
    compute_clear(&doctor->compute);
    cJSON_Delete(doctor->cluster);
    call_free(doctor->me);
    call_free(doctor->folder_status);
    call_free(doctor->cluster_lookup);
    call_free(doctor->runs);
    g_ptr_array_unref(doctor->job_clusters);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Doctor, doctor_clear)

// A check returns what it found, or NULL with an error that gives the fix.
typedef char *(*Check)(Doctor *doctor, GError **error);

// Adds the fix to an error that has the code, and is always NULL.
static char *advise(GError **error, ErrorCode code, const char *fix)
{
    if (error_is(*error, code))
        error_append(error, "%s", fix);
    return NULL;
}

static bool read_run_settings(Doctor *doctor, const Settings *settings, GError **error)
{
    g_auto(Rules) rules = {0};
    g_autoptr(cJSON) submit = NULL, task = NULL;
    RunSettings defaults = {0};
    int jobs;
    if (!settings_local_engine(settings, &doctor->local, error) || !settings_rules(settings, &rules, error) ||
        !settings_jobs(settings, &jobs, error) || !settings_for_notebook(settings, NULL, NULL, &defaults, error))
        return false;
    run_settings_clear(&defaults);
    doctor->ordered = rules.pipeline_order || rules.layers;
    if (doctor->local)
        return true;
    if (!settings_compute(settings, &doctor->compute, error))
        return false;
    if (!settings_object(settings, "submit", &submit, error) || !settings_object(settings, "task", &task, error))
        return false;
    doctor->folder = settings_workspace_path(settings, NULL, error);
    return doctor->folder != NULL;
}

static char *check_configuration(Doctor *doctor, GError **error)
{
    const Settings *settings = cli_settings(doctor->cli, error);
    if (!settings)
        return NULL;
    if (!settings_root(settings))
        return g_strdup("no project here, so only the login is checked; `databricks-run init` makes one");
    if (!settings_env(settings))
        return g_strdup_printf("%s; add --env ENV to check more than the login", settings_project_name(settings));
    if (!read_run_settings(doctor, settings, error))
        return NULL;
    return g_strdup_printf("%s, environment %s", settings_project_name(settings), settings_env(settings));
}

static char *check_bundle(Doctor *doctor, GError **error)
{
    Cli *cli = doctor->cli;
    g_auto(RunOptions) options = {0};
    cli_run_options(NULL, &options);
    if (selection_args.job && !cli_choose_project(cli, false, &options, error))
        return NULL;
    if (!selection_args.job && !cli_bundle(cli, NULL, options.selection.variables, error))
        return NULL;
    doctor->job = options.selection.job;
    if (cli->bundle->is_job_file)
        return g_strdup_printf("the job file %s", doctor->job);
    g_autoptr(GPtrArray) keys = bundle_jobs(cli->bundle);
    return g_strdup_printf("a bundle with %u job%s, target %s", keys->len, plural(keys->len), cli->bundle->target);
}

static char *check_python(Doctor *doctor G_GNUC_UNUSED, GError **error)
{
    const char *argv[] = {"python3", "-c",
                          "import sys\n"
                          "print(sys.executable, sys.version.split()[0])\n"
                          "sys.exit(sys.version_info < (3, 9))",
                          NULL};
    g_auto(GStrv) environment = credentials_child_environment(doctor->cli->settings);
    g_autofree char *found = NULL;
    int status;
    // In the root folder, so that no file of the project's can stand in for a module.
    if (g_spawn_sync("/", (char **)argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL, NULL, NULL,
                     &found, NULL, &status, NULL) &&
        status == 0)
        return g_strchomp(g_steal_pointer(&found));
    return fail_null(error, ERROR_REFUSED,
                     "python3 is not on PATH, or is too old.\nInstall Python 3.9 or later for the local engine.");
}

// Also starts every request, so that they overlap.
static char *check_credentials(Doctor *doctor, GError **error)
{
    Api *api = cli_api(doctor->cli, error);
    if (!api)
        return NULL;
    doctor->me = api_start(api, &(Request){.url = WHO_AM_I});
    doctor->runs = api_start(api, &(Request){.url = "/api/2.2/jobs/runs/list?limit=1"});
    if (doctor->folder && !settings_workspace_path_is_in_home(doctor->cli->settings))
        doctor->folder_status = workspace_start_status(api, doctor->folder);
    if (doctor->compute.cluster)
        doctor->cluster_lookup = resolve_start(api, KIND_CLUSTER, doctor->compute.cluster);
    return g_strdup_printf("%s from %s", login_name(api->credentials->login), api->credentials->origin);
}

static char *check_identity(Doctor *doctor, GError **error)
{
    const Credentials *credentials = doctor->cli->api->credentials;
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) me = call_json(doctor->me, &cause);
    doctor->user = g_strdup(json_text(me, "userName"));
    if (doctor->user)
        return g_strdup_printf("%s at %s", doctor->user, credentials->host);
    if (error_is(cause, ERROR_DENIED) && call_wait(doctor->runs, NULL))
        return g_strdup_printf("accepted at %s, with a token that may not ask whose it is", credentials->host);
    if (me)
        g_set_error_literal(&cause, ERROR_DOMAIN, ERROR_REFUSED, "the reply names no user");
    if (!error_is(cause, ERROR_DENIED))
        error_append(&cause, "Check that %s (from %s) is the workspace's URL, and your network, VPN or HTTPS_PROXY.",
                     credentials->host, credentials->host_origin);
    else if (credentials->login == LOGIN_TOKEN)
        error_append(&cause,
                     "The token from %s has expired or is not for %s. Make a new one there, under Settings > "
                     "Developer.",
                     credentials->origin, credentials->host);
    else if (call_reply(doctor->me)->status)
        error_append(&cause, "Ask an admin to add this user or service principal to the workspace.");
    g_propagate_error(error, g_steal_pointer(&cause));
    return NULL;
}

// A folder in the user's home could not be asked for with the rest.
static bool ask_for_folder_in_home(Doctor *doctor, GError **error)
{
    Api *api = doctor->cli->api;
    g_autofree char *folder = find_workspace_path(api, doctor->cli->settings, error);
    if (!folder)
        return false;
    text_assign(&doctor->folder, folder);
    doctor->folder_status = workspace_start_status(api, folder);
    return true;
}

static char *check_folder(Doctor *doctor, GError **error)
{
    if (!doctor->folder_status && !ask_for_folder_in_home(doctor, error))
        return NULL;
    const Settings *settings = doctor->cli->settings;
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) status = call_json(doctor->folder_status, &cause);
    doctor->has_folder = json_is(status, "object_type", "DIRECTORY") || json_is(status, "object_type", "REPO");
    if (doctor->has_folder)
        return g_strdup(doctor->folder);
    if (status)
        return fail_null(error, ERROR_REFUSED, "%s is not a folder.\nSet workspace_path to the notebooks' folder.",
                         doctor->folder);
    // Before the first deploy there is no folder, and nothing is wrong if there are sources to fill it with.
    g_autoptr(Assembly) sources = error_is(cause, ERROR_NOT_FOUND) ? assembly_to_deploy(settings, NULL) : NULL;
    if (sources)
        return g_strdup_printf("%s does not exist yet; `databricks-run deploy --env %s` creates it", doctor->folder,
                               settings_env(settings));
    g_propagate_prefixed_error(error, g_steal_pointer(&cause), "%s: ", doctor->folder);
    if (error_is(*error, ERROR_NOT_FOUND))
        error_append(error, "Correct workspace_path, or see what `databricks-run deploy --env %s` needs to create it.",
                     settings_env(settings));
    return advise(error, ERROR_DENIED, "Ask its owner for Can Run on the folder, or Can Manage to deploy to it.");
}

static char *check_pipeline(Doctor *doctor, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_auto(RunOptions) options = {0};
    g_autoptr(Invocation) invocation = invocation_new();
    g_autoptr(Engine) engine = cli_plan(doctor->cli, &options, invocation, &cause);
    // A project may well be run only by layer or by name.
    if (!engine && cause->code == ERROR_USAGE && !doctor->ordered && !doctor->local)
        return g_strconcat("none is set, and --pipeline can't work one out:\n", cause->message, NULL);
    if (!engine) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    const GPtrArray *steps = invocation->plan->steps;
    return g_strdup_printf("%u notebook%s, starting with %s", steps->len, plural(steps->len),
                           ((const Step *)steps->pdata[0])->id);
}

static char *check_job(Doctor *doctor, GError **error)
{
    Cli *cli = doctor->cli;
    g_auto(RunOptions) options = {.bundle = cli->bundle};
    cli_run_options(NULL, &options);
    options.selection.job = doctor->job;
    g_autoptr(Invocation) invocation = invocation_new();
    if (!plan_declared_job(&(Context){cli_loop(cli), cli->user, cli->settings}, &options, cli->api, invocation,
                           error)) {
        g_prefix_error(error, "%s: ", doctor->job);
        return NULL;
    }
    const GPtrArray *steps = invocation->plan->steps;
    FOR_EACH (const Step, step, steps) {
        const char *cluster = step->compute.cluster;
        if (cluster && !g_ptr_array_find_with_equal_func(doctor->job_clusters, cluster, g_str_equal, NULL))
            g_ptr_array_add(doctor->job_clusters, g_strdup(cluster));
    }
    return g_strdup_printf("%s: %u task%s, starting with %s", doctor->job, steps->len, plural(steps->len),
                           ((const Step *)steps->pdata[0])->id);
}

static char *check_cluster(Doctor *doctor, GError **error)
{
    const Compute *compute = &doctor->compute;
    Api *api = doctor->cli->api;
    if (compute->serverless || compute->new_cluster)
        return g_strdup(compute->serverless ? "serverless" : "a new job cluster for each run");
    if (!compute->cluster) {
        g_autoptr(cJSON) clusters = clusters_list(api, NULL);
        g_autofree char *choices = clusters_describe(clusters);
        return fail_null(error, ERROR_USAGE,
                         "no compute is set.\nPut `cluster_id: ID` or `serverless: true` under `databricks:` in %s. "
                         "The clusters are:%s",
                         settings_overlay_path(doctor->cli->settings), choices);
    }
    doctor->cluster = resolve_finish(api, KIND_CLUSTER, doctor->cluster_lookup, compute->cluster, error);
    const cJSON *cluster = doctor->cluster;
    if (!cluster)
        return advise(error, ERROR_DENIED, "Ask its owner for Can Restart on the cluster.");
    if (!cluster_check_takes_runs(cluster, error))
        return NULL;
    g_autofree char *label = cluster_label(cluster);
    const char *state = json_text_or(cluster, "state", "UNKNOWN");
    if (text_in(state, "ERROR UNKNOWN"))
        return fail_null(error, ERROR_REFUSED, "%s is in the state %s.\nRestart it, or choose another.", label, state);
    return g_strdup_printf("%s is %s%s", label, state, streq(state, "TERMINATED") ? "; a run starts it" : "");
}

static char *check_permissions(Doctor *doctor, GError **error)
{
    if (!call_wait(doctor->runs, error))
        return advise(error, ERROR_DENIED, "Use a token whose scopes include jobs, as a user with workspace access.");
    // A cluster can also be dedicated to a group, whose members we can't see.
    const char *owner = json_text_or(doctor->cluster, "single_user_name", "");
    bool one_person = strchr(owner, '@') || g_uuid_string_is_valid(owner);
    g_autoptr(cJSON) submit = NULL;
    settings_object(doctor->cli->settings, "submit", &submit, NULL);
    if (one_person && doctor->user && !json_get(submit, "run_as") && g_ascii_strcasecmp(owner, doctor->user) != 0)
        return fail_null(error, ERROR_DENIED,
                         "the cluster is dedicated to %s.\nChoose a shared cluster, or one that is dedicated to %s.",
                         owner, doctor->user);
    return g_strdup("may use the Jobs API");
}

static void print_check(const char *name, bool passed, const char *message)
{
    g_autoptr(GString) indented = g_string_new(message);
    g_string_replace(indented, "\n", "\n                      ", 0);
    print_styled(passed ? STYLE_GOOD : STYLE_BAD, "%-6s", passed ? "ok" : "FAIL");
    print("%-15s %s\n", name, indented->str);
}

static bool run_check(Doctor *doctor, const char *name, Check check)
{
    if (error_is(doctor->first_failure, ERROR_INTERRUPTED))
        return false;
    g_autoptr(GError) error = NULL;
    g_autofree char *found = check(doctor, &error);
    const char *message = error ? error->message : found;
    cJSON *row = json_append_object(doctor->checks);
    json_set_text(row, "name", name);
    json_set_text(row, "status", found ? "ok" : "failed");
    json_set_text(row, "message", message);
    if (!common_args.json)
        print_check(name, found != NULL, message);
    if (error && (!doctor->first_failure || error_is(error, ERROR_INTERRUPTED))) {
        g_clear_error(&doctor->first_failure);
        doctor->first_failure = g_steal_pointer(&error);
    }
    return found != NULL;
}

// A check is left out where an earlier failure would only make it fail too.
static void examine_folder(Doctor *doctor)
{
    bool configured = run_check(doctor, "configuration", check_configuration);
    if (!doctor->cli->settings)
        return;
    if (doctor->local) {
        run_check(doctor, "python", check_python);
        if (configured)
            run_check(doctor, "pipeline", check_pipeline);
        return;
    }
    if (!run_check(doctor, "credentials", check_credentials) || !run_check(doctor, "identity", check_identity))
        return;
    if (doctor->folder && run_check(doctor, "folder", check_folder) && doctor->has_folder)
        run_check(doctor, "pipeline", check_pipeline);
    if (doctor->folder)
        run_check(doctor, "cluster", check_cluster);
    run_check(doctor, "permissions", check_permissions);
}

static void examine_job_cluster(Doctor *doctor, const char *cluster)
{
    text_assign(&doctor->compute.cluster, cluster);
    doctor->cluster_lookup = resolve_start(doctor->cli->api, KIND_CLUSTER, cluster);
    run_check(doctor, "cluster", check_cluster);
    g_clear_pointer(&doctor->cluster_lookup, call_free);
    // A job may run as someone else, so whom its cluster is dedicated to says nothing about our permissions.
    g_clear_pointer(&doctor->cluster, cJSON_Delete);
}

static void examine_bundle(Doctor *doctor)
{
    if (!run_check(doctor, "configuration", check_bundle))
        return;
    if (!run_check(doctor, "credentials", check_credentials) || !run_check(doctor, "identity", check_identity))
        return;
    if (doctor->job) {
        run_check(doctor, "job", check_job);
    } else {
        g_autoptr(GPtrArray) keys = bundle_jobs(doctor->cli->bundle);
        FOR_EACH (const char, key, keys) {
            doctor->job = key;
            run_check(doctor, "job", check_job);
        }
    }
    FOR_EACH (const char, cluster, doctor->job_clusters)
        examine_job_cluster(doctor, cluster);
    run_check(doctor, "permissions", check_permissions);
}

static bool run_doctor(Cli *cli, GError **error)
{
    g_auto(Doctor) doctor = {cli, cJSON_CreateArray(), .job_clusters = g_ptr_array_new_with_free_func(g_free)};
    if (selection_args.job || bundle_stands_alone(common_args.project))
        examine_bundle(&doctor);
    else
        examine_folder(&doctor);
    if (common_args.json) {
        g_autoptr(cJSON) document = cJSON_CreateObject();
        json_set_text(document, "status", doctor.first_failure ? "failed" : "ok");
        json_set(document, "checks", g_steal_pointer(&doctor.checks));
        print_json(document);
    }
    if (!doctor.first_failure)
        return true;
    // The failures have been shown, so only the exit code is left to give.
    return fail(error, (ErrorCode)doctor.first_failure->code, "%s", "");
}

const Command doctor_command = {
    "doctor",
    "check the configuration, login, folder, cluster and permissions, with a fix for each failure",
    .options = {job_options},
    .examples = "databricks-run doctor --env dev\n"
                "# one job of a bundle; without --job, all of them\n"
                "databricks-run doctor --job nightly\n"
                "# outside a project, only the login\n"
                "databricks-run doctor --profile staging\n",
    .run = run_doctor,
};
