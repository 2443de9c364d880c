#include "settings/secrets.h"

#include "base/each.h"
#include "settings/credentials.h"

#include <string.h>

bool secret_is_named(const char *key)
{
    static const char *const endings[] = {"password", "secret", "token", "api_key", "apikey", "access_key"};
    g_autofree char *lower = g_ascii_strdown(key, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(lower, endings[i]))
            return true;
    // Spark's key for an Azure storage account is fs.azure.account.key.ACCOUNT.
    return strstr(lower, "account.key") != NULL;
}

// Hiding anything shorter would mangle ordinary words, and no real secret is that short.
#define SHORTEST_SECRET 8

static void add_secret(GPtrArray *secrets, const char *secret)
{
    if (strlen(secret) >= SHORTEST_SECRET)
        g_ptr_array_add(secrets, g_strdup(secret));
}

GPtrArray *secrets_known(const Settings *settings, const char *profile)
{
    GPtrArray *secrets = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(Credentials) credentials = credentials_find(settings, profile, NULL);
    if (credentials) {
        g_autoptr(GPtrArray) members = credentials_secrets(credentials);
        FOR_EACH (const char, secret, members)
            add_secret(secrets, secret);
    }
    g_auto(GStrv) variables = g_listenv();
    g_auto(GStrv) harmless = credentials_child_environment(settings);
    for (char **variable = variables; *variable; variable++) {
        const char *value = g_getenv(*variable);
        if (value && !g_environ_getenv(harmless, *variable))
            add_secret(secrets, value);
    }
    return secrets;
}

// The length of the longest secret that the text starts with, or 0. One secret can be the beginning of another.
static gsize longest_secret_at(const GPtrArray *secrets, const char *text)
{
    gsize longest = 0;
    FOR_EACH (const char, secret, secrets)
        if (*secret == *text && strncmp(text, secret, strlen(secret)) == 0)
            longest = MAX(longest, strlen(secret));
    return longest;
}

char *secrets_hide(const GPtrArray *secrets, const char *text)
{
    if (!text)
        return NULL;
    GString *shown = g_string_new(NULL);
    while (*text) {
        gsize length = longest_secret_at(secrets, text);
        if (length > 0) {
            g_string_append(shown, SECRET_HIDDEN);
            text += length;
        } else {
            g_string_append_c(shown, *text);
            text++;
        }
    }
    return g_string_free(shown, false);
}
