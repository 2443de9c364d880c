#include "settings/secrets.h"

#include "base/each.h"
#include "base/text.h"

#include <string.h>

// A name that only starts with one of these, such as secret_scope or token_table, says where a secret is kept.
#define SECRET_ENDINGS "password|passwd|pwd|passphrase|db[-_.]?pass|secret|token|(api|access|secret|private)[-_.]?key"
// Spark's key for an Azure storage account is fs.azure.account.key.ACCOUNT.
#define SECRET_NAME "(" SECRET_ENDINGS ")$|account\\.key"
// A place in a listing, such as page_token, is no secret, and a notebook may return it as its result.
#define CURSOR_NAME "(page|next|continuation)[-_.]?token$"
// Variables are named more freely, as in STORAGE_KEY or DB_PASSWORD_PROD.
#define SECRET_VARIABLE \
    "\\$\\{\\w*((" SECRET_ENDINGS \
    ")(?!_(scope|table|name|path|file|id|url)\\b)(_\\w+)?|_(key|pass|pw|sas|credentials?))[:}]"

// In these two, the match is what follows \K.
// "postgres://user:PASSWORD@host/db"
#define PASSWORD_IN_URL "://[^\\s/:@]*:\\K[^\\s/]+(?=@)"
// "jdbc:sqlserver://host;user=u;password=PASSWORD", or "https://host/path?token=PASSWORD&page=2"
#define PASSWORD_AS_OPTION "(" SECRET_ENDINGS "|accountkey|[?&]sig)=\\K(\\{[^}]*\\}|'[^']*'|\"[^\"]*\"|[^\\s;&]+)"

#define PATTERN_FLAGS (G_REGEX_CASELESS | G_REGEX_RAW)

static GRegex *password_pattern(void)
{
    return g_regex_new(PASSWORD_IN_URL "|" PASSWORD_AS_OPTION, PATTERN_FLAGS, 0, NULL);
}

// Compiling a pattern takes long, and is not needed for most of a large run's parameters.
static bool may_name_secret(const char *text)
{
    static const char *const parts[] = {"pass", "pwd", "secret", "token", "api", "acc", "private", "sig"};
    g_autofree char *lower = g_ascii_strdown(text, -1);
    for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
        if (strstr(lower, parts[i]))
            return true;
    return false;
}

static bool may_hold_password(const char *value)
{
    return (strchr(value, '@') && strstr(value, "://")) || (strchr(value, '=') && may_name_secret(value));
}

bool secret_is_named(const char *key)
{
    return may_name_secret(key) && g_regex_match_simple(SECRET_NAME, key, PATTERN_FLAGS, 0) &&
           !g_regex_match_simple(CURSOR_NAME, key, PATTERN_FLAGS, 0);
}

bool secret_is_in_variable(const char *typed)
{
    return strstr(typed, "${") && g_regex_match_simple(SECRET_VARIABLE, typed, PATTERN_FLAGS, 0);
}

bool secret_is_placeholder(const char *text)
{
    return g_regex_match_simple("(" SECRET_ENDINGS ")[\\W_]*$", text, PATTERN_FLAGS, 0);
}

bool secret_is_within(const char *value)
{
    g_autoptr(GRegex) pattern = may_hold_password(value) ? password_pattern() : NULL;
    return pattern && g_regex_match(pattern, value, 0, NULL);
}

// Hiding anything shorter would mangle ordinary words, and no real secret is that short.
#define SHORTEST_SECRET 8

void secrets_add(GPtrArray *secrets, const char *secret)
{
    if (secret && strlen(secret) >= SHORTEST_SECRET &&
        !g_ptr_array_find_with_equal_func(secrets, secret, g_str_equal, NULL))
        g_ptr_array_add(secrets, g_strdup(secret));
}

void secrets_add_passwords_within(GPtrArray *secrets, const char *value)
{
    if (!may_hold_password(value))
        return;
    g_autoptr(GRegex) pattern = password_pattern();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(pattern, value, 0, &match); g_match_info_matches(match); g_match_info_next(match, NULL)) {
        g_autofree char *password = g_match_info_fetch(match, 0);
        secrets_add(secrets, password);
    }
}

void secrets_add_parameters(GPtrArray *secrets, const cJSON *parameters)
{
    const cJSON *parameter;
    cJSON_ArrayForEach (parameter, parameters) {
        const char *key = parameter->string ? parameter->string : json_text_or(parameter, "name", "");
        const char *value = parameter->valuestring;
        if (cJSON_IsObject(parameter))
            value = json_text_or(parameter, "value", json_text(parameter, "default"));
        if (!value)
            continue;
        if (secret_is_named(key))
            secrets_add(secrets, value);
        secrets_add_passwords_within(secrets, value);
    }
}

void secrets_add_of_run(GPtrArray *secrets, const cJSON *run)
{
    const cJSON *member;
    cJSON_ArrayForEach (member, run) {
        if (member->string && g_str_has_suffix(member->string, "parameters"))
            secrets_add_parameters(secrets, member);
        if (member->child)
            secrets_add_of_run(secrets, member);
    }
}

char *secrets_cut_off(const GPtrArray *secrets, const char *line)
{
    char *shown = secrets_hide(secrets, line);
    FOR_EACH (const char, secret, secrets) {
        g_autofree char *start = g_strndup(secret, SHORTEST_SECRET);
        const char *found = shown ? strstr(shown, start) : NULL;
        if (found) {
            g_autofree char *whole = shown;
            shown = g_strdup_printf("%.*s" SECRET_HIDDEN, (int)(found - whole), whole);
        }
    }
    return shown;
}

// One secret can be the beginning of another.
gsize secrets_length_at(const GPtrArray *secrets, const char *text)
{
    gsize longest = 0;
    FOR_EACH (const char, secret, secrets)
        if (*secret == *text && strncmp(text, secret, strlen(secret)) == 0)
            longest = MAX(longest, strlen(secret));
    return longest;
}

char *secrets_hide_known(const GPtrArray *secrets, const char *text)
{
    if (!text)
        return NULL;
    GString *shown = g_string_new(NULL);
    while (*text) {
        gsize length = secrets_length_at(secrets, text);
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

char *secrets_hide(const GPtrArray *secrets, const char *value)
{
    g_autofree char *shown = secrets_hide_known(secrets, value);
    if (!shown || !may_hold_password(shown))
        return g_steal_pointer(&shown);
    g_autoptr(GRegex) pattern = password_pattern();
    char *hidden = g_regex_replace_literal(pattern, shown, -1, 0, SECRET_HIDDEN, 0, NULL);
    return hidden ? hidden : g_strdup(SECRET_HIDDEN);
}

char *secrets_hide_parameter(const GPtrArray *secrets, const char *key, const char *value)
{
    // A switch such as reset_password=false holds no secret, and neither does an empty value.
    bool is_switch = g_ascii_strcasecmp(value, "true") == 0 || g_ascii_strcasecmp(value, "false") == 0;
    if (*value && !is_switch && secret_is_named(key))
        return g_strdup(SECRET_HIDDEN);
    return secrets_hide(secrets, value);
}

bool secrets_is_secret_parameter(const GPtrArray *secrets, const char *key, const char *value)
{
    g_autofree char *shown = secrets_hide_parameter(secrets, key, value);
    return !streq(shown, value);
}

// Says whether there was any. A value such as {{secrets/scope/key}} only says where a secret is kept.
static bool hide_in_json(cJSON *json)
{
    bool has_any = false;
    cJSON *member;
    cJSON_ArrayForEach (member, json) {
        has_any |= hide_in_json(member);
        if (!cJSON_IsString(member) || g_str_has_prefix(member->valuestring, "{{"))
            continue;
        g_autofree char *shown =
            secrets_hide_parameter(&(GPtrArray){0}, member->string ? member->string : "", member->valuestring);
        if (!streq(shown, member->valuestring)) {
            cJSON_SetValuestring(member, shown);
            has_any = true;
        }
    }
    return has_any;
}

char *secrets_digest(const cJSON *json, char *(*digest)(const cJSON *json))
{
    g_autoptr(cJSON) hidden = cJSON_Duplicate(json, true);
    if (!hide_in_json(hidden))
        return digest(json);
    g_autofree char *whole = digest(json), *public = digest(hidden);
    return g_strconcat(whole, "/", public, NULL);
}

static char *digest_as_printed(const cJSON *json)
{
    g_autofree char *text = json_print(json);
    return text_digest(text);
}

char *secrets_digest_json(const cJSON *json)
{
    return secrets_digest(json, digest_as_printed);
}

const char *secrets_public_digest(const char *digest)
{
    return strchr(digest, '/') ? strchr(digest, '/') + 1 : digest;
}
