#include "settings/profiles.h"

#include "base/each.h"
#include "base/error.h"
#include "base/file.h"
#include "base/text.h"
#include "settings/tree.h"

#include <string.h>

static void profile_free(Profile *profile)
{
    g_free(profile->name);
    g_hash_table_unref(profile->values);
    g_free(profile);
}

static Profile *add_profile(GPtrArray *profiles, const char *name, int line)
{
    Profile *profile = g_new(Profile, 1);
    *profile = (Profile){g_strdup(name), line, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    g_ptr_array_add(profiles, profile);
    return profile;
}

// A comment starts a line or follows a space, so that a secret may hold # and ;.
static char *without_comment(char *line)
{
    for (char *at = line; *at; at++) {
        if ((*at == '#' || *at == ';') && (at == line || g_ascii_isspace(at[-1]))) {
            *at = '\0';
            break;
        }
    }
    return g_strstrip(line);
}

static bool add_value(Profile *profile, char *line)
{
    char *separator = strpbrk(line, "=:");
    if (!separator || separator == line)
        return false;
    *separator = '\0';
    char *value = g_strstrip(separator + 1);
    size_t length = strlen(value);
    if (length >= 2 && strchr("\"'", *value) && value[length - 1] == *value) {
        value[length - 1] = '\0';
        value++;
    }
    if (*value)
        g_hash_table_insert(profile->values, g_ascii_strdown(g_strstrip(line), -1), g_strdup(value));
    return true;
}

// Returns the first line, with ordinary spaces for no-break ones, and moves *text past its end.
static char *take_line(const char **text)
{
    size_t length = strcspn(*text, "\r\n");
    GString *line = g_string_new_len(*text, (gssize)length);
    g_string_replace(line, NO_BREAK_SPACE, "  ", 0);
    *text += length;
    if (**text == '\r')
        (*text)++;
    if (**text == '\n')
        (*text)++;
    return g_string_free(line, false);
}

GPtrArray *profiles_parse(const char *file, const char *text, GError **error)
{
    g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_free);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Profile *profile = NULL;
    for (int number = 1; *text; number++) {
        g_autofree char *whole = take_line(&text);
        char *line = without_comment(whole);
        if (*line == '[' && g_str_has_suffix(line, "]")) {
            line[strlen(line) - 1] = '\0';
            profile = add_profile(profiles, g_strstrip(line + 1), number);
            if (!g_hash_table_add(names, profile->name))
                return fail_null(error, ERROR_CONFIG, "%s:%d: an earlier profile has this name too. Keep only one.",
                                 file, number);
        } else if (*line && !profile) {
            return fail_null(error, ERROR_CONFIG,
                             "%s:%d: this is in no profile. Put a line such as [DEFAULT] above it.", file, number);
        } else if (*line && !add_value(profile, line)) {
            return fail_null(error, ERROR_CONFIG, "%s:%d: write this line as `key = value` or `[profile]`.", file,
                             number);
        }
    }
    return g_steal_pointer(&profiles);
}

GPtrArray *profiles_read(const char *path, GError **error)
{
    g_autofree char *text =
        g_file_test(path, G_FILE_TEST_EXISTS) ? file_read_text(path, MEGABYTE, error) : g_strdup("");
    if (!text && error)
        (*error)->code = ERROR_CONFIG;
    return text ? profiles_parse(path, text, error) : NULL;
}

char *profiles_path(void)
{
    const char *named = g_getenv("DATABRICKS_CONFIG_FILE");
    const char *path = named && *named ? named : "~/.databrickscfg";
    return g_str_has_prefix(path, "~/") ? g_build_filename(g_get_home_dir(), path + 2, NULL) : g_strdup(path);
}

const Profile *profiles_find(const GPtrArray *profiles, const char *name)
{
    const Profile *in_other_case = NULL;
    FOR_EACH (const Profile, profile, profiles) {
        if (streq(profile->name, name))
            return profile;
        if (!in_other_case && g_ascii_strcasecmp(profile->name, name) == 0)
            in_other_case = profile;
    }
    return in_other_case;
}

const Profile *profiles_default(const GPtrArray *profiles)
{
    const Profile *settings = profiles_find(profiles, "__settings__");
    const char *name = settings ? g_hash_table_lookup(settings->values, "default_profile") : NULL;
    return profiles_find(profiles, name ? name : "DEFAULT");
}
