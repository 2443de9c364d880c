#include "engine/local/runner.h"

#include "base/error.h"
#include "engine/local/folder.h"
#include "settings/credentials.h"
#include "settings/known_secrets.h"

#define SECRET_VARIABLES "DATABRICKS_RUN_SECRET_"

char *runner_find_python(GError **error)
{
    g_autofree char *python = g_find_program_in_path("python3");
    if (!python)
        return fail_null(error, ERROR_REFUSED, "the local engine needs python3 on PATH. Install Python 3.9 or later.");
    return g_canonicalize_filename(python, NULL);
}

// The runner starts in a folder of its own, and the paths in this variable start at the user's.
static GStrv with_absolute_paths(GStrv environment, const char *variable)
{
    const char *value = g_environ_getenv(environment, variable);
    if (!value)
        return environment;
    g_auto(GStrv) folders = g_strsplit(value, ":", -1);
    for (char **folder = folders; *folder; folder++) {
        g_autofree char *typed = *folder;
        *folder = g_canonicalize_filename(typed, NULL);
    }
    g_autofree char *absolute = g_strjoinv(":", folders);
    return g_environ_setenv(environment, variable, absolute, true);
}

// It takes the environment, and returns it changed.
static GStrv runner_environment(GStrv environment)
{
    // The variable would keep Python from finding the runner in its working directory.
    environment = g_environ_unsetenv(environment, "PYTHONSAFEPATH");
    environment = with_absolute_paths(environment, "PYTHONPATH");
    return with_absolute_paths(environment, "DATABRICKS_RUN_SPARK_DIR");
}

// Without these, a WorkspaceClient() in a notebook would find the user's login, and act on a real workspace.
static GStrv notebook_environment(const Settings *settings)
{
    GStrv environment = g_environ_unsetenv(credentials_child_environment(settings), "DATABRICKS_HOST");
    environment = g_environ_unsetenv(environment, "DATABRICKS_CONFIG_PROFILE");
    return runner_environment(g_environ_setenv(environment, "DATABRICKS_CONFIG_FILE", "/dev/null", true));
}

Runner *runner_new(const Settings *settings, const Assembly *assembly, const char *root, GError **error)
{
    g_autoptr(Runner) runner = g_new(Runner, 1);
    *runner = (Runner){settings, .spark = -1};
    runner->launcher.environment = notebook_environment(settings);
    runner->launcher.python = runner_find_python(error);
    if (!runner->launcher.python || !storage_open(&runner->storage, settings, error))
        return NULL;
    runner->launcher.snapshot = snapshot_new(settings_root(settings), assembly, root, error);
    if (!runner->launcher.snapshot)
        return NULL;
    processes_prune(settings_root(settings));
    runner->spark = storage_keep_spark(&runner->storage, error);
    return runner->spark >= 0 ? g_steal_pointer(&runner) : NULL;
}

void runner_free(Runner *runner)
{
    fd_close(&runner->spark);
    g_clear_pointer(&runner->launcher.snapshot, snapshot_free);
    g_strfreev(runner->launcher.environment);
    g_free(runner->launcher.python);
    storage_clear(&runner->storage);
    g_free(runner);
}

cJSON *runner_describe_job(const Runner *runner, const Process *process)
{
    cJSON *job = cJSON_CreateObject();
    json_set_text(job, "folder", process->folder);
    json_set_text(job, "snapshot", runner->launcher.snapshot->folder);
    json_set_text(job, "local", runner->storage.local);
    json_set_text(job, "data", runner->storage.data);
    json_set_text(job, "tables", runner->storage.tables);
    json_set_text(job, "dbfs", runner->storage.dbfs);
    json_set_text(job, "env", settings_env(runner->settings));
    g_autofree char *project = g_path_get_basename(settings_root(runner->settings));
    json_set_text(job, "root", project);
    json_set_bool(job, "like_workspace", settings_moved_here(runner->settings));
    return job;
}

GPtrArray *runner_secrets(const Settings *settings, const char *profile)
{
    GPtrArray *secrets = secrets_known(settings, profile);
    g_auto(GStrv) variables = g_listenv();
    for (char **variable = variables; *variable; variable++)
        if (g_str_has_prefix(*variable, SECRET_VARIABLES))
            secrets_add(secrets, g_getenv(*variable));
    return secrets;
}

static bool run_installer(const char *python, const char *folder, GError **error)
{
    const char *argv[] = {python, "-m", "local_runner.install", NULL};
    g_auto(GStrv) environment = runner_environment(g_get_environ());
    g_autoptr(GError) cause = NULL;
    int status;
    if (!g_spawn_sync(folder, (char **)argv, environment, G_SPAWN_DEFAULT, NULL, NULL, NULL, NULL, &status, &cause))
        return fail(error, ERROR_SYSTEM, "cannot start %s: %s", python, cause->message);
    return status == 0 || fail(error, ERROR_REFUSED, "Spark was not installed");
}

bool runner_install_spark(GError **error)
{
    g_autofree char *python = runner_find_python(error);
    if (!python)
        return false;
    g_autofree char *folder = g_dir_make_tmp("databricks-run-XXXXXX", NULL);
    if (!folder)
        return file_fail(error, "write in", g_get_tmp_dir());
    bool ok = snapshot_write_runner(folder, error) && run_installer(python, folder, error);
    folder_discard(folder);
    return ok;
}
