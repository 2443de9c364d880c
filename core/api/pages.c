#include "api/pages.h"

#include "base/error.h"

static void move_elements(cJSON *whole, cJSON *page, const char *array)
{
    cJSON *all = json_get(whole, array), *more = json_get(page, array);
    while (all && more && more->child)
        cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(more, more->child));
}

char *pages_join(cJSON **whole, cJSON *page)
{
    static const char *const arrays[] = {"job_clusters",         "repair_history",        "job_parameters",
                                         "settings.tasks",       "settings.job_clusters", "settings.parameters",
                                         "settings.environments"};
    char *token = g_strdup(json_text_or(page, "next_page_token", NULL));
    cJSON_DeleteItemFromObjectCaseSensitive(page, "next_page_token");
    if (!*whole) {
        *whole = page;
        return token;
    }
    // The run of a for-each task pages its iterations, and repeats its one task on every page.
    move_elements(*whole, page, cJSON_GetArraySize(json_get(*whole, "iterations")) ? "iterations" : "tasks");
    for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
        move_elements(*whole, page, arrays[i]);
    cJSON_Delete(page);
    return token;
}

cJSON *pages_gather(Api *api, const char *path, Call *first, GError **error)
{
    g_autoptr(cJSON) whole = NULL;
    g_autoptr(GHashTable) tokens = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    cJSON *page = call_json(first, error);
    while (page) {
        char *token = pages_join(&whole, page);
        if (!token)
            return g_steal_pointer(&whole);
        if (!g_hash_table_add(tokens, token))
            return fail_null(error, ERROR_REFUSED, "%s repeats a page without end", path);
        g_autoptr(Call) call = api_start_get(api, path, "page_token", token);
        page = call_json(call, error);
    }
    return NULL;
}

cJSON *pages_get_all(Api *api, const char *path, GError **error)
{
    g_autoptr(Call) first = api_start(api, &(Request){.url = path});
    return pages_gather(api, path, first, error);
}
