#include "api/pager.h"

#include "base/error.h"

struct Pager {
    Api *api;
    char *path, *array;
    Retry retry;
    Call *call;         // for the next page
    cJSON *page, *item; // the current page and its next item
    GHashTable *tokens;
    GError *error;
};

Pager *pager_new(Api *api, const char *path, const char *array, const char *next_path)
{
    return pager_new_retrying(api, path, array, next_path, RETRY_BRIEFLY);
}

Pager *pager_new_retrying(Api *api, const char *path, const char *array, const char *next_path, Retry retry)
{
    Pager *pager = g_new(Pager, 1);
    *pager = (Pager){
        .api = api,
        .path = g_strdup(next_path ? next_path : path),
        .array = g_strdup(array),
        .retry = retry,
        .tokens = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .call = api_start(api, &(Request){.url = path, .retry = retry}),
    };
    return pager;
}

void pager_free(Pager *pager)
{
    if (!pager)
        return;
    call_free(pager->call);
    cJSON_Delete(pager->page);
    g_hash_table_unref(pager->tokens);
    g_clear_error(&pager->error);
    g_free(pager->path);
    g_free(pager->array);
    g_free(pager);
}

// Requests nothing after the last page, or after an error.
static void request_next_page(Pager *pager)
{
    const char *token = json_text_or(pager->page, "next_page_token", NULL);
    if (!token)
        return;
    if (!g_hash_table_add(pager->tokens, g_strdup(token))) {
        g_set_error(&pager->error, ERROR_DOMAIN, ERROR_REFUSED, "the listing %s repeats a page without end",
                    pager->path);
        return;
    }
    g_autoptr(GString) url = g_string_new(pager->path);
    url_add(url, "page_token", token);
    pager->call = api_start(pager->api, &(Request){.url = url->str, .retry = pager->retry});
}

static void take_page(Pager *pager)
{
    cJSON_Delete(pager->page);
    pager->page = call_json(pager->call, &pager->error);
    pager->item = cJSON_GetArrayItem(json_get(pager->page, pager->array), 0);
    g_clear_pointer(&pager->call, call_free);
}

bool pager_ready(Pager *pager)
{
    // A page can be empty and still have a successor.
    while (!pager->item && !pager->error) {
        if (!pager->call)
            request_next_page(pager);
        if (!pager->call)
            return true;
        if (!call_done(pager->call))
            return false;
        take_page(pager);
    }
    return true;
}

bool pager_next(Pager *pager, cJSON **item, GError **error)
{
    *item = NULL;
    while (!pager_ready(pager)) {
        if (loop_interrupted(pager->api->loop, error))
            return false;
        loop_turn(pager->api->loop);
    }
    if (pager->error)
        return fail_with(error, &pager->error);
    *item = pager->item;
    pager->item = *item ? (*item)->next : NULL;
    return true;
}

cJSON *pager_all(Pager *pager, GError **error)
{
    g_autoptr(cJSON) all = cJSON_CreateArray();
    for (cJSON *item; pager_next(pager, &item, error);) {
        if (!item)
            return g_steal_pointer(&all);
        cJSON_AddItemToArray(all, cJSON_DetachItemViaPointer(json_get(pager->page, pager->array), item));
    }
    return NULL;
}
