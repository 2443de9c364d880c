#include "api/resolve.h"

#include "api/clusters.h"
#include "api/jobs.h"
#include "api/pager.h"
#include "api/pipelines.h"
#include "api/sql.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define ID_CHARACTERS G_CSET_DIGITS G_CSET_a_2_z G_CSET_A_2_Z "-_"
#define MOST_DESCRIBED 30

static const struct {
    const char *noun;
    const char *id, *name;    // members of the object
    const char *marks;        // what comes before the id in a page's URL
    const char *get;          // the id is appended
    const char *list, *array; // NULL if it cannot be found by name
    bool numeric;             // its ids
} kinds[] = {
    [KIND_CLUSTER] = {"cluster", "cluster_id", "cluster_name", "clusters",
                      "/api/2.1/clusters/get?cluster_id=", CLUSTERS_LIST, "clusters"},
    [KIND_JOB] = {"job", "job_id", "settings.name", "job jobs", "/api/2.2/jobs/get?job_id=", JOBS_LIST, "jobs",
                  .numeric = true},
    [KIND_RUN] = {"run", "run_id", "run_name", "run runs", "/api/2.2/jobs/runs/get?run_id=", .numeric = true},
    [KIND_PIPELINE] = {"pipeline", "pipeline_id", "name", "pipelines", PIPELINES "/", PIPELINES_LIST, "statuses"},
    [KIND_WAREHOUSE] = {"warehouse", "id", "name", "warehouses endpoints", WAREHOUSES "/", WAREHOUSES, "warehouses"},
};

// What follows one of the space-separated `marks`, such as "123" after "jobs"; NULL if there is none.
static char *id_in_url(const char *url, const char *marks)
{
    g_auto(GStrv) words = g_strsplit_set(url, "/#?&", -1);
    for (char **word = words; word[0] && word[1]; word++)
        if (text_in(word[0], marks) && *word[1])
            return g_strdup(word[1]);
    return NULL;
}

char *page_url(const Api *api, const char *format, ...)
{
    GString *url = g_string_new(api->credentials->host);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(url, format, arguments);
    va_end(arguments);
    url_add(url, "o", api->credentials->workspace_id);
    return g_string_free(url, false);
}

char *resolve_label(Kind kind, const cJSON *object)
{
    const char *id = json_text_or(object, kinds[kind].id, "?"), *name = json_text_or(object, kinds[kind].name, NULL);
    return name ? g_strdup_printf("%s %s (%s)", kinds[kind].noun, name, id)
                : g_strdup_printf("%s %s", kinds[kind].noun, id);
}

char *resolve_describe(Kind kind, const cJSON *objects)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines, g_strdup(""));
    const cJSON *object;
    cJSON_ArrayForEach (object, objects) {
        g_autofree char *name = text_one_line(json_text_or(object, kinds[kind].name, ""), 200);
        g_ptr_array_add(lines, g_strdup_printf("%s  %s", json_text_or(object, kinds[kind].id, "?"), name));
    }
    return text_join(lines, "\n  ", 1 + MOST_DESCRIBED);
}

// Jobs and runs give their long arrays a hundred elements at a time.
static void append_page(cJSON *whole, cJSON *page)
{
    static const char *const paged[] = {
        "tasks",          "job_clusters",          "job_parameters",      "iterations",
        "settings.tasks", "settings.job_clusters", "settings.parameters", "settings.environments"};
    for (size_t i = 0; i < G_N_ELEMENTS(paged); i++) {
        cJSON *all = json_get(whole, paged[i]), *more = json_get(page, paged[i]);
        while (all && more && more->child)
            cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(more, more->child));
    }
}

Call *resolve_start(Api *api, Kind kind, const char *text)
{
    bool may_be_id = kinds[kind].numeric ? g_ascii_string_to_unsigned(text, 10, 0, G_MAXINT64, NULL, NULL)
                                         : !text[strspn(text, ID_CHARACTERS)];
    g_autofree char *path = g_strconcat(kinds[kind].get, text, NULL);
    return may_be_id ? api_start(api, &(Request){.url = path}) : NULL;
}

static cJSON *gather_pages(Api *api, Kind kind, Call *started, const char *id, GError **error)
{
    if (!started)
        return fail_null(error, ERROR_NOT_FOUND, "'%s' is not an id", id);
    g_autofree char *path = g_strconcat(kinds[kind].get, id, NULL);
    g_autoptr(cJSON) whole = call_json(started, error);
    for (const char *token; (token = json_text_or(whole, "next_page_token", NULL));) {
        g_autoptr(Call) call = api_start_get(api, path, "page_token", token);
        g_autoptr(cJSON) page = call_json(call, error);
        if (!page)
            return NULL;
        if (json_is(page, "next_page_token", token))
            return fail_null(error, ERROR_REFUSED, "%s repeats a page without end", path);
        append_page(whole, page);
        json_set_text(whole, "next_page_token", json_text_or(page, "next_page_token", ""));
    }
    cJSON_DeleteItemFromObjectCaseSensitive(whole, "next_page_token");
    if (whole && !json_text_or(whole, kinds[kind].id, NULL))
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
    g_autoptr(Pager) pager =
        kind == KIND_JOB ? jobs_list(api, name) : pager_new(api, kinds[kind].list, kinds[kind].array, NULL);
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
    g_autoptr(Pager) pager = kinds[kind].numeric ? NULL : pager_new(api, kinds[kind].list, kinds[kind].array, NULL);
    g_autoptr(cJSON) all = pager ? pager_all(pager, NULL) : NULL;
    g_autofree char *choices = resolve_describe(kind, all);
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
    g_autofree char *choices = resolve_describe(kind, matches);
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
    return g_uri_split_network(a, G_URI_FLAGS_PARSE_RELAXED, NULL, &a_host, &a_port, NULL) &&
           g_uri_split_network(b, G_URI_FLAGS_PARSE_RELAXED, NULL, &b_host, &b_port, NULL) &&
           g_ascii_strcasecmp(a_host, b_host) == 0 && a_port == b_port;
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
    bool is_url = g_str_has_prefix(text, "https://") || g_str_has_prefix(text, "http://");
    return is_url ? find_by_url(api, kind, text, error) : find_by_id_or_name(api, kind, started, text, error);
}

cJSON *resolve(Api *api, Kind kind, const char *text, GError **error)
{
    g_autoptr(Call) started = resolve_start(api, kind, text);
    return resolve_finish(api, kind, started, text, error);
}
