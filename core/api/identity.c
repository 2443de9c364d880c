#include "api/identity.h"

#include "base/error.h"

const cJSON *identity_get(Api *api, GError **error)
{
    if (!api->identity)
        api->identity = api_get(api, WHO_AM_I, error);
    return api->identity;
}

char *who_am_i(Api *api, GError **error)
{
    const cJSON *me = identity_get(api, error);
    if (!me)
        return NULL;
    const char *user = json_text_or(me, "userName", NULL);
    if (!user)
        return fail_null(error, ERROR_REFUSED, "the workspace does not say who is logged in");
    return g_strdup(user);
}

char *find_workspace_path(Api *api, const Settings *settings, GError **error)
{
    if (!settings_workspace_path_is_in_home(settings))
        return settings_workspace_path(settings, NULL, error);
    g_autofree char *user = who_am_i(api, error);
    if (!user) {
        g_prefix_error(error, "cannot find out whose home folder the ~ in workspace_path is: ");
        return NULL;
    }
    return settings_workspace_path(settings, user, error);
}

char *our_home_folder(const char *user)
{
    return g_strconcat("/Users/", user, "/.databricks-run", NULL);
}
