#include "api/kinds.h"

#include "base/text.h"
#include "settings/host.h"

#define MOST_DESCRIBED 30
#define LONGEST_NAME 200

const KindFacts kinds[] = {
    [KIND_CLUSTER] = {"cluster", "cluster_id", "cluster_name", "clusters", "/api/2.1/clusters/get?cluster_id=",
                      "/api/2.1/clusters/list?page_size=100&filter_by.cluster_sources=UI&filter_by.cluster_sources=API",
                      "clusters"},
    [KIND_JOB] = {"job", "job_id", "settings.name", "job jobs",
                  "/api/2.2/jobs/get?job_id=", "/api/2.2/jobs/list?limit=100", "jobs", .numeric = true},
    [KIND_RUN] = {"run", "run_id", "run_name", "run runs", "/api/2.2/jobs/runs/get?run_id=", .numeric = true},
    [KIND_PIPELINE] = {"pipeline", "pipeline_id", "name", "pipelines", "/api/2.0/pipelines/",
                       "/api/2.0/pipelines?max_results=100", "statuses"},
    [KIND_WAREHOUSE] = {"warehouse", "id", "name", "warehouses endpoints", "/api/2.0/sql/warehouses/",
                        "/api/2.0/sql/warehouses", "warehouses"},
};

Pager *kind_list(Api *api, Kind kind, const char *name)
{
    g_autoptr(GString) url = g_string_new(kinds[kind].list);
    url_add(url, "name", kind == KIND_JOB ? name : NULL);
    return pager_new(api, url->str, kinds[kind].array, NULL);
}

cJSON *kind_list_all(Api *api, Kind kind, GError **error)
{
    g_autoptr(Pager) pager = kind_list(api, kind, NULL);
    return pager_all(pager, error);
}

char *kind_path(Kind kind, const char *id)
{
    return g_string_free(g_string_append_uri_escaped(g_string_new(kinds[kind].get), id, NULL, false), false);
}

char *kind_title(Kind kind, const cJSON *object)
{
    const char *id = json_text_or(object, kinds[kind].id, "?");
    g_autofree char *name = text_one_line(json_text_or(object, kinds[kind].name, ""), LONGEST_NAME);
    return *name ? g_strdup_printf("%s (%s)", name, id) : g_strdup(id);
}

char *kind_label(Kind kind, const cJSON *object)
{
    g_autofree char *title = kind_title(kind, object);
    return g_strjoin(" ", kinds[kind].noun, title, NULL);
}

char *kind_describe(Kind kind, const cJSON *objects)
{
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(lines, g_strdup(""));
    const cJSON *object;
    cJSON_ArrayForEach (object, objects)
        g_ptr_array_add(lines, kind_title(kind, object));
    return text_join(lines, "\n  ", 1 + MOST_DESCRIBED);
}

char *page_url(const Api *api, const char *format, ...)
{
    GString *url = g_string_new(api->credentials->host);
    va_list arguments;
    va_start(arguments, format);
    g_string_append_vprintf(url, format, arguments);
    va_end(arguments);
    url_add(url, host_id_key(api->credentials->workspace_id), api->credentials->workspace_id);
    return g_string_free(url, false);
}
