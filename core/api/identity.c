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

char *our_home_folder(const char *user)
{
    return g_strconcat("/Users/", user, "/.databricks-run", NULL);
}
