#include "api/resolve.h"

#include "api/pages.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define ID_CHARACTERS G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z "-_"

// What follows one of the space-separated `marks`, such as "123" after "jobs"; NULL if there is none.
static char *id_in_url(const char *url, const char *marks)
{
    g_auto(GStrv) words = g_strsplit_set(url, "/#?&", -1);
    for (char **word = words; word[0] && word[1]; word++)
        if (text_in(word[0], marks) && *word[1])
            return g_strdup(word[1]);
    return NULL;
}

static bool may_be_id(Kind kind, const char *text)
{
    if (kinds[kind].numeric)
        return g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT64, NULL, NULL);
    return *text && strspn(text, ID_CHARACTERS) == strlen(text);
}

Call *resolve_start(Api *api, Kind kind, const char *text)
{
    if (!may_be_id(kind, text))
        return NULL;
    g_autofree char *path = kind_path(kind, text);
    return api_start(api, &(Request){.url = path});
}

static cJSON *gather_pages(Api *api, Kind kind, Call *started, const char *id, GError **error)
{
    if (!started)
        return fail_null(error, ERROR_NOT_FOUND, "'%s' is not an id", id);
    g_autofree char *path = kind_path(kind, id);
    g_autoptr(cJSON) whole = pages_gather(api, path, started, error);
    if (!whole)
        return NULL;
    if (!json_text_or(whole, kinds[kind].id, NULL))
        return fail_null(error, ERROR_UNREACHABLE, "the reply has no %s", kinds[kind].id);
    return g_steal_pointer(&whole);
}

static cJSON *get_by_id(Api *api, Kind kind, const char *id, GError **error)
{
    g_autoptr(Call) call = resolve_start(api, kind, id);
    return gather_pages(api, kind, call, id, error);
}

cJSON *resolve_name(Api *api, Kind kind, const char *name, GError **error)
{
    g_autoptr(Pager) pager = kind_list(api, kind, name);
    g_autoptr(cJSON) exact = cJSON_CreateArray();
    g_autoptr(cJSON) in_other_case = cJSON_CreateArray();
    for (cJSON *object; pager_next(pager, &object, error);) {
        if (!object)
            return exact->child ? g_steal_pointer(&exact) : g_steal_pointer(&in_other_case);
        const char *its_name = json_text_or(object, kinds[kind].name, "");
        if (g_ascii_strcasecmp(its_name, name) == 0)
            cJSON_AddItemToArray(streq(its_name, name) ? exact : in_other_case, cJSON_Duplicate(object, true));
    }
    return NULL;
}

static void fail_without_match(Api *api, Kind kind, const char *text, GError **error)
{
    const char *noun = kinds[kind].noun;
    // There can be thousands of jobs and runs.
    g_autoptr(cJSON) all = kinds[kind].numeric ? NULL : kind_list_all(api, kind, NULL);
    g_autofree char *choices = kind_describe(kind, all);
    g_set_error(error, ERROR_DOMAIN, ERROR_USAGE, "no %s has the id%s '%s'. See `databricks-run %ss list`.%s", noun,
                kinds[kind].list ? " or name" : "", text, noun, choices);
}

static cJSON *find_by_id_or_name(Api *api, Kind kind, Call *started, const char *text, GError **error)
{
    const char *noun = kinds[kind].noun;
    g_autoptr(GError) cause = NULL;
    cJSON *object = gather_pages(api, kind, started, text, &cause);
    if (object)
        return object;
    bool missing = error_is(cause, ERROR_NOT_FOUND) || error_is(cause, ERROR_REFUSED);
    g_autoptr(cJSON) matches = NULL;
    // Something that is not there can also be answered with "no permission".
    if (kinds[kind].list && (missing || error_is(cause, ERROR_DENIED))) {
        matches = resolve_name(api, kind, text, missing ? error : NULL);
        if (!matches && missing)
            return NULL;
    }
    int count = cJSON_GetArraySize(matches);
    if (count == 1)
        return get_by_id(api, kind, json_text_or(cJSON_GetArrayItem(matches, 0), kinds[kind].id, "?"), error);
    g_autofree char *choices = kind_describe(kind, matches);
    if (count)
        return fail_null(error, ERROR_USAGE, "%d %ss are named '%s'. Give the id of one:%s", count, noun, text,
                         choices);
    if (missing)
        fail_without_match(api, kind, text, error);
    else
        g_set_error(error, ERROR_DOMAIN, cause->code, "cannot read %s %s: %s", noun, text, cause->message);
    return NULL;
}

static bool same_host(const char *a, const char *b)
{
    g_autofree char *a_host = NULL, *b_host = NULL;
    int a_port, b_port;
    if (!g_uri_split_network(a, G_URI_FLAGS_PARSE_RELAXED, NULL, &a_host, &a_port, NULL))
        return false;
    if (!g_uri_split_network(b, G_URI_FLAGS_PARSE_RELAXED, NULL, &b_host, &b_port, NULL))
        return false;
    return g_ascii_strcasecmp(a_host, b_host) == 0 && a_port == b_port;
}

static cJSON *find_by_url(Api *api, Kind kind, const char *url, GError **error)
{
    const char *noun = kinds[kind].noun, *host = api->credentials->host;
    g_autofree char *id = id_in_url(url, kinds[kind].marks);
    if (!id)
        return fail_null(error, ERROR_USAGE, "%s is not the page of a %s", url, noun);
    if (same_host(url, host))
        return resolve(api, kind, id, error);
    // A workspace can have a second name, which it then uses in the links that it gives out.
    g_autoptr(cJSON) run = kind == KIND_RUN ? get_by_id(api, kind, id, NULL) : NULL;
    if (same_host(url, json_text_or(run, "run_page_url", host)))
        return g_steal_pointer(&run);
    return fail_null(error, ERROR_USAGE,
                     "%s is not a page of %s. Choose its workspace with --env or --profile; if it is the same "
                     "workspace, give the %s's id, %s.",
                     url, host, noun, id);
}

cJSON *resolve_finish(Api *api, Kind kind, Call *started, const char *text, GError **error)
{
    if (!*text) // as an unset variable leaves it
        return fail_null(error, ERROR_USAGE, "the %s's name or id is empty", kinds[kind].noun);
    bool is_url = g_str_has_prefix(text, "https://") || g_str_has_prefix(text, "http://");
    return is_url ? find_by_url(api, kind, text, error) : find_by_id_or_name(api, kind, started, text, error);
}

cJSON *resolve(Api *api, Kind kind, const char *text, GError **error)
{
    g_autoptr(Call) started = resolve_start(api, kind, text);
    return resolve_finish(api, kind, started, text, error);
}
