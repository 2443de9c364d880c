#include "api/pages.h"

static void move_elements(cJSON *whole, cJSON *page, const char *array)
{
    cJSON *all = json_get(whole, array), *more = json_get(page, array);
    while (all && more && more->child)
        cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(more, more->child));
}

char *pages_join(cJSON **whole, cJSON *page)
{
    static const char *const arrays[] = {"job_clusters",          "job_parameters",      "settings.tasks",
                                         "settings.job_clusters", "settings.parameters", "settings.environments"};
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
