#include "settings/known_secrets.h"

#include "base/each.h"
#include "settings/credentials.h"
#include "settings/transforms.h"

#include <string.h>

// An error may quote the token of "Bearer ${API_TOKEN}" alone.
static void add_secret_variables(GPtrArray *secrets, const char *typed)
{
    for (const char *at = strstr(typed, "${"); at; at = strstr(at + 1, "${")) {
        const char *start = at + strlen("${");
        g_autofree char *name = g_strndup(start, strcspn(start, ":}")), *variable = g_strconcat("${", name, "}", NULL);
        const char *value = g_getenv(name);
        if (value && secret_is_in_variable(variable))
            secrets_add(secrets, value);
    }
}

GPtrArray *secrets_of_transforms(const Settings *settings)
{
    GPtrArray *secrets = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) transforms = transforms_read(settings, NULL);
    for (guint i = 0; transforms && i < transforms->len; i++) {
        const Transform *transform = transforms->pdata[i];
        if (!transform->is_secret || !transform->replace)
            continue;
        if (!secret_is_within(transform->replace))
            secrets_add(secrets, transform->replace);
        secrets_add_passwords_within(secrets, transform->replace);
        add_secret_variables(secrets, transform->typed);
    }
    return secrets;
}

GPtrArray *secrets_known(const Settings *settings, const char *profile)
{
    GPtrArray *secrets = secrets_of_transforms(settings);
    g_autoptr(Credentials) credentials = credentials_find(settings, profile, NULL);
    if (credentials) {
        g_autoptr(GPtrArray) members = credentials_secrets(credentials);
        FOR_EACH (const char, secret, members)
            secrets_add(secrets, secret);
    }
    g_auto(GStrv) variables = g_listenv();
    g_auto(GStrv) harmless = credentials_child_environment(settings);
    for (char **variable = variables; *variable; variable++) {
        const char *value = g_getenv(*variable);
        if (value && !g_environ_getenv(harmless, *variable))
            secrets_add(secrets, value);
    }
    return secrets;
}
