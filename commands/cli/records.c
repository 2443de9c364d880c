#include "cli/records.h"

#include "api/identity.h"
#include "bundle/open.h"
#include "run/sharing/elsewhere.h"

typedef struct {
    Cli *cli;
    History *history;
    guint most;
    const char *id;
    bool needs_all;
} Fetch;

// `bundle` is NULL for the project's own folder.
static bool fetch_from(const Fetch *fetch, const Settings *settings, const Bundle *bundle, GError **error)
{
    g_autoptr(Api) api = api_new(cli_loop(fetch->cli), fetch->cli->user, settings, common_args.profile, error);
    if (!api)
        return false;
    g_autofree char *root = bundle ? bundle_file_path(bundle, api, error) : find_workspace_path(api, settings, error);
    return root && elsewhere_fetch(api, root, fetch->history, fetch->most, fetch->id, error);
}

static bool fetch_for_folder(const Fetch *fetch, GError **error)
{
    const Settings *settings = fetch->cli->settings;
    g_autofree char *folder = settings_workspace_path(settings, NULL, NULL);
    bool is_local = false;
    settings_local_engine(settings, &is_local, NULL);
    return !folder || is_local || fetch_from(fetch, settings, NULL, error);
}

// There need be no bundle, and it need not have a target of the environment's name.
static bool fetch_for_bundle(const Fetch *fetch, const char *env, GError **error)
{
    g_autoptr(Bundle) bundle = NULL;
    g_autoptr(Settings) settings = NULL;
    bundle = bundle_open(&(BundleRequest){common_args.project, env}, &settings, NULL);
    return !bundle || fetch_from(fetch, settings, bundle, error);
}

bool cli_ran_locally(const History *history, const char *id)
{
    g_autoptr(Invocation) invocation = history_load(history, id, READ_FIRST_LINE, NULL);
    return invocation && invocation_is_local(invocation);
}

static bool fetch_records(const Fetch *fetch, GError **error)
{
    const char *env = settings_env(fetch->cli->settings);
    if (!env || !fetch->history->writable || (fetch->id && cli_ran_locally(fetch->history, fetch->id)))
        return true;
    g_autoptr(GError) cause = NULL;
    if (fetch_for_folder(fetch, &cause) && fetch_for_bundle(fetch, env, &cause))
        return true;
    if (error_is(cause, ERROR_INTERRUPTED) || (fetch->needs_all && error_is(cause, ERROR_UNREACHABLE)))
        return fail_with(error, &cause);
    user_tell(fetch->cli->user, TONE_WARNING, "only the invocations of this checkout are known: %s", cause->message);
    return true;
}

bool cli_fetch_records(Cli *cli, History *history, guint most, const char *id, GError **error)
{
    return fetch_records(&(Fetch){cli, history, most, id}, error);
}

bool cli_fetch_all_records(Cli *cli, History *history, GError **error)
{
    return fetch_records(&(Fetch){cli, history, G_MAXINT, .needs_all = true}, error);
}
