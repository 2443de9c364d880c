#include "settings/credentials.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "settings/blocks.h"
#include "settings/host.h"
#include "settings/values.h"

typedef struct {
    const Settings *settings;
    char *host, *workspace_id, *host_origin; // the first source that names a host decides it
    char *account_id;                        // from the project's host
    Credentials *found;
    GString *passed_over; // a line for each credential that is for another host
    char *profiles_path;
    GPtrArray *profiles; // read only if they are needed
} CredentialSearch;

static void search_clear(CredentialSearch *search)
{
    g_free(search->host);
    g_free(search->workspace_id);
    g_free(search->host_origin);
    g_free(search->account_id);
    g_clear_pointer(&search->found, credentials_free);
    g_string_free(search->passed_over, true);
    g_free(search->profiles_path);
    g_clear_pointer(&search->profiles, g_ptr_array_unref);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(CredentialSearch, search_clear)

static bool read_project_host(CredentialSearch *search, GError **error)
{
    const YamlNode *node = settings_node(search->settings, "host");
    g_autofree char *typed = NULL;
    if (!node_text(node, &typed, error))
        return false;
    if (!typed)
        return true;
    g_autoptr(GError) cause = NULL;
    search->host = host_parse(typed, &search->workspace_id, &cause);
    search->host_origin = node_origin(node);
    search->account_id = host_account_id(typed);
    if (!search->host)
        return node_fail(node, error, "%s", cause->message);
    return true;
}

static bool is_elsewhere(const CredentialSearch *search, const Credentials *offer)
{
    bool other_id = search->workspace_id && offer->workspace_id && !streq(search->workspace_id, offer->workspace_id);
    return search->host && offer->host && (!streq(search->host, offer->host) || other_id);
}

// Looks at what one source offers: a host, a credential or both. The first host is kept, and so is the first credential
// that is not for another host; a later source may still supply the host for it. `taken` is freed here. It is NULL if
// the source could not be read, and *error is then set already.
static bool consider(CredentialSearch *search, Credentials *taken, GError **error)
{
    g_autoptr(Credentials) offer = taken;
    if (!offer)
        return false;
    if (!search->host && offer->host) {
        search->host = g_strdup(offer->host);
        search->workspace_id = g_strdup(offer->workspace_id);
        search->host_origin = g_strdup(offer->host_origin);
    }
    if (search->found || !login_is_offered(offer, search->host))
        return true;
    if (is_elsewhere(search, offer)) {
        g_autofree char *other = host_with_id(offer->host, offer->workspace_id);
        g_string_append_printf(search->passed_over, "\n  %s is for %s", offer->origin, other);
        if (!streq(offer->origin, offer->host_origin))
            g_string_append_printf(search->passed_over, " (from %s)", offer->host_origin);
        return true;
    }
    search->found = g_steal_pointer(&offer);
    return login_decide(search->found, error);
}

static bool is_settled(const CredentialSearch *search)
{
    return search->found && search->host;
}

static bool load_profiles(CredentialSearch *search, GError **error)
{
    if (!search->profiles)
        search->profiles = profiles_read(search->profiles_path, error);
    return search->profiles != NULL;
}

// `asker` is the flag, setting or variable that named the profile, for messages.
static bool try_profile(CredentialSearch *search, const char *name, const char *asker, GError **error)
{
    if (!name || !*name || is_settled(search))
        return true;
    if (!load_profiles(search, error))
        return false;
    const Profile *profile = profiles_find(search->profiles, name);
    if (profile)
        return consider(search, login_from_profile(search->profiles_path, profile, error), error);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    FOR_EACH (const Profile, other, search->profiles)
        g_ptr_array_add(names, other->name);
    g_autofree char *suggestion = text_suggestion(name, names);
    return fail(error, ERROR_CONFIG,
                "%s: there is no profile '%s' in %s.%s\n`databricks auth login --profile %s` would create it.", asker,
                name, search->profiles_path, suggestion, name);
}

static bool try_named_profile(CredentialSearch *search, const char *flag, GError **error)
{
    const YamlNode *node = settings_node(search->settings, "profile");
    if (flag || !node)
        return try_profile(search, flag, "--profile", error);
    g_autofree char *name = NULL;
    g_autofree char *asker = g_strdup_printf("%s:%d: profile", node->file, node->line);
    if (!node_text(node, &name, error))
        return false;
    return try_profile(search, name, asker, error);
}

// Whether that environment may be in another workspace. If its settings can't be read, we must assume so.
static bool may_be_elsewhere(const CredentialSearch *search, const char *env)
{
    g_autoptr(Settings) other = settings_load(search->settings->root, env, NULL);
    g_autofree char *typed = NULL;
    bool local = false;
    if (other && settings_local_engine(other, &local, NULL) && local)
        return false;
    if (!other || !settings_text(other, "host", &typed, NULL))
        return true;
    // An environment that names no host uses the one in the variable.
    const char *host = typed;
    if (!host && search->host)
        host = g_getenv("DATABRICKS_HOST");
    return host && *host && !host_serves(search->host, host);
}

static bool try_project_file(CredentialSearch *search, GError **error)
{
    if (is_settled(search))
        return true;
    const Credentials *before = search->found;
    if (!consider(search, login_from_project(search->settings, search->host, error), error))
        return false;
    if (search->found == before || search->found->host)
        return true;
    g_autoptr(GPtrArray) environments = settings_environments(search->settings);
    FOR_EACH (const char, env, environments)
        if (may_be_elsewhere(search, env))
            return fail(
                error, ERROR_CONFIG,
                "%s: databricks: the project may span several hosts (the environment '%s' has another, or one that "
                "can't be worked out), so say which one this credential is for. Add `host: URL` beside it.",
                search->found->origin, env);
    return true;
}

static bool try_environment(CredentialSearch *search, GError **error)
{
    if (is_settled(search))
        return true;
    if (!consider(search, login_from_environment(error), error))
        return false;
    return try_profile(search, g_getenv("DATABRICKS_CONFIG_PROFILE"), "DATABRICKS_CONFIG_PROFILE", error);
}

// NULL if there is no profile, or it has no usable host.
static char *host_of(const Profile *profile)
{
    const char *typed = profile ? g_hash_table_lookup(profile->values, "host") : NULL;
    return typed ? host_parse(typed, NULL, NULL) : NULL;
}

// The default profile comes first. It never lends its host to a credential from somewhere else.
static bool try_other_profiles(CredentialSearch *search, GError **error)
{
    if (search->found)
        return true;
    if (!load_profiles(search, error))
        return false;
    const Profile *default_profile = profiles_default(search->profiles);
    g_autofree char *default_host = host_of(default_profile);
    if (default_profile && (default_host || !search->host) &&
        !consider(search, login_from_profile(search->profiles_path, default_profile, error), error))
        return false;
    FOR_EACH (const Profile, profile, search->profiles) {
        g_autofree char *host = search->found || profile == default_profile ? NULL : host_of(profile);
        if (host && streq(host, search->host) &&
            !consider(search, login_from_profile(search->profiles_path, profile, error), error))
            return false;
    }
    return true;
}

// A login with `az login` shows in none of the files that we read, so on Azure an installed `az` is the last resort.
static void try_azure_cli(CredentialSearch *search)
{
    if (search->found || !search->host || !host_is_azure(search->host) || search->passed_over->len)
        return;
    g_autofree char *program = g_find_program_in_path("az");
    if (program)
        search->found = g_memdup2(&(Credentials){.login = LOGIN_AZURE_CLI, .origin = g_strdup("the Azure CLI")},
                                  sizeof(Credentials));
}

static bool explain_failure(const CredentialSearch *search, GError **error)
{
    if (!search->host)
        return fail(error, ERROR_CONFIG,
                    "no workspace is named. Set DATABRICKS_HOST to its URL, put `host:` under `platforms: databricks:` "
                    "in " PROJECT_FILE ", or choose a profile of %s with --profile.",
                    search->profiles_path);
    g_autofree char *workspace = host_with_id(search->host, search->workspace_id);
    return fail(error, ERROR_CONFIG,
                "there is no credential for %s (from %s).%s\nSet DATABRICKS_HOST and DATABRICKS_TOKEN for that "
                "workspace, run `databricks auth login --host %s`, or put a token in " CREDENTIALS_FILE ".",
                workspace, search->host_origin, search->passed_over->str, search->host);
}

// These would override the profile or host that the tool is asked about, and yield another workspace's token.
static GStrv tool_environment(const Settings *settings)
{
    GStrv environment = g_environ_unsetenv(credentials_child_environment(settings), "DATABRICKS_HOST");
    return g_environ_unsetenv(environment, "DATABRICKS_CONFIG_PROFILE");
}

Credentials *credentials_find(const Settings *settings, const char *profile, GError **error)
{
    g_auto(CredentialSearch) search = {settings, .passed_over = g_string_new(NULL), .profiles_path = profiles_path()};
    if (!read_project_host(&search, error) || !try_named_profile(&search, profile, error))
        return NULL;
    g_autofree char *named_elsewhere = search.passed_over->len ? g_strchug(g_strdup(search.passed_over->str)) : NULL;
    if (!try_project_file(&search, error) || !try_environment(&search, error) || !try_other_profiles(&search, error))
        return NULL;
    try_azure_cli(&search);
    if (!is_settled(&search)) {
        explain_failure(&search, error);
        return NULL;
    }
    Credentials *found = g_steal_pointer(&search.found);
    text_assign(&found->host, search.host);
    text_assign(&found->host_origin, search.host_origin);
    if (search.workspace_id)
        text_assign(&found->workspace_id, search.workspace_id);
    if (search.account_id)
        text_assign(&found->account_id, search.account_id);
    if (found->login == LOGIN_DATABRICKS_CLI || found->login == LOGIN_AZURE_CLI)
        found->tool_environment = tool_environment(settings);
    if (named_elsewhere)
        found->warning = g_strdup_printf("%s, not for %s; using %s", named_elsewhere, found->host, found->origin);
    return found;
}
