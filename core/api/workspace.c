#include "api/workspace.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>

#define WAIT_FOR_SPARE_FOLDER clock_from_wall(2 * SECOND)

static ObjectType object_type(const char *type, const char *name)
{
    if (text_in(type, "DIRECTORY REPO"))
        return OBJECT_FOLDER;
    // These two are known by their names, whatever a workspace calls their type.
    if (g_str_has_suffix(name, ".dbquery.ipynb") && streq(type, "NOTEBOOK"))
        return OBJECT_DOCUMENT;
    if (streq(type, "NOTEBOOK") || g_str_has_suffix(name, ".designer.ipynb"))
        return OBJECT_NOTEBOOK;
    if (streq(type, "FILE"))
        return OBJECT_FILE;
    // New types keep appearing. Those that are made from a file keep its extension.
    const char *dot = strrchr(name, '.');
    return dot && !strchr(dot, '/') ? OBJECT_DOCUMENT : OBJECT_OTHER;
}

Object *object_new(const char *name, const cJSON *json)
{
    Object *object = g_new(Object, 1);
    *object = (Object){
        .name = g_strdup(name),
        .type = object_type(json_text(json, "object_type"), name),
        .language = g_strdup(json_text(json, "language")),
        .id = json_int(json, "object_id"),
        .modified_at = json_int(json, "modified_at"),
        .size = json_int(json, "size"),
    };
    return object;
}

Object *object_copy(const Object *object)
{
    Object *copy = g_memdup2(object, sizeof *object);
    copy->name = g_strdup(object->name);
    copy->language = g_strdup(object->language);
    return copy;
}

void object_free(Object *object)
{
    g_free(object->name);
    g_free(object->language);
    g_free(object);
}

char *object_stamp(const Object *object)
{
    if (!object || !object->modified_at)
        return NULL;
    return g_strdup_printf("%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT ":%" G_GINT64_FORMAT, object->id,
                           object->modified_at, object->size);
}

bool object_type_is_file(ObjectType type)
{
    return type == OBJECT_FILE || type == OBJECT_DOCUMENT;
}

bool object_is_visible_folder(const Object *object)
{
    const char *slash = strrchr(object->name, '/');
    const char *base = slash ? slash + 1 : object->name;
    return object->type == OBJECT_FOLDER && *base != '.';
}

static Call *start_listing_until(Api *api, const char *root, const char *folder, Millis deadline)
{
    g_autofree char *path = workspace_path(root, folder);
    g_autoptr(GString) url = g_string_new("/api/2.0/workspace/list");
    url_add(url, "path", path);
    return api_start(api, &(Request){.url = url->str, .deadline = deadline});
}

Call *workspace_start_status(Api *api, const char *path)
{
    return api_start_get(api, "/api/2.0/workspace/get-status", "path", path);
}

char *workspace_export_path(const char *path, const char *format, bool direct)
{
    GString *url = g_string_new("/api/2.0/workspace/export");
    url_add(url, "path", path);
    url_add(url, "format", format);
    url_add(url, "direct_download", direct ? "true" : NULL);
    return g_string_free(url, false);
}

Call *workspace_start_listing(Api *api, const char *root, const char *folder)
{
    return start_listing_until(api, root, folder, 0);
}

GPtrArray *workspace_finish_listing(Call *call, const char *root, const char *folder, GError **error)
{
    g_autofree char *folder_path = workspace_path(root, folder);
    g_autoptr(cJSON) listing = call_json(call, error);
    if (!listing) {
        g_prefix_error(error, "cannot list %s: ", folder_path);
        return NULL;
    }
    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func((GDestroyNotify)object_free);
    const cJSON *entry;
    cJSON_ArrayForEach (entry, json_get(listing, "objects")) {
        const char *path = json_text_or(entry, "path", "");
        // The listing of a notebook or file holds that object itself.
        if (streq(workspace_plain_path(path), workspace_plain_path(folder_path)))
            return fail_null(error, ERROR_USAGE, "%s is not a folder. Check workspace_path.", folder_path);
        g_autofree char *base = g_path_get_basename(path);
        g_autofree char *name = g_build_path("/", folder, base, NULL);
        g_ptr_array_add(objects, object_new(name, entry));
    }
    return g_steal_pointer(&objects);
}

typedef struct {
    Api *api;
    const char *root;
    GQueue folders; // names that are still to be listed
    GHashTable *objects;
    PartialWalk *partial; // may be NULL
    guint spare;          // how many spare folders it has taken on
} FolderWalk;

static bool is_spare(const FolderWalk *walk, const char *folder)
{
    return walk->partial && *folder && !walk->partial->is_needed(folder, walk->partial->data);
}

static bool may_be_skipped(const FolderWalk *walk, const char *folder)
{
    return is_spare(walk, folder) && walk->partial->most_spare != G_MAXUINT;
}

static Call *start_listing(void *self, void **folder, GError **error G_GNUC_UNUSED)
{
    FolderWalk *walk = self;
    *folder = g_queue_pop_head(&walk->folders);
    if (!*folder)
        return NULL;
    Millis deadline = may_be_skipped(walk, *folder) ? clock_now() + WAIT_FOR_SPARE_FOLDER : 0;
    return start_listing_until(walk->api, walk->root, *folder, deadline);
}

static bool goes_on_without(FolderWalk *walk, const char *folder, const GError *cause)
{
    if (!is_spare(walk, folder) || error_is(cause, ERROR_INTERRUPTED))
        return false;
    if (error_is(cause, ERROR_DENIED) || error_is(cause, ERROR_NOT_FOUND))
        walk->partial->was_denied = true;
    else if (may_be_skipped(walk, folder))
        walk->partial->has_skipped = true;
    else
        return false;
    return true;
}

static void queue_spare(FolderWalk *walk, const GPtrArray *folders)
{
    if (walk->spare + folders->len > walk->partial->most_spare) {
        walk->partial->has_skipped = true;
        return;
    }
    walk->spare += folders->len;
    FOR_EACH (char, folder, folders)
        g_queue_push_tail(&walk->folders, folder);
}

static bool finish_listing(void *self, void *folder, Call *call, GError **error)
{
    FolderWalk *walk = self;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) objects = workspace_finish_listing(call, walk->root, folder, &cause);
    if (!objects)
        return goes_on_without(walk, folder, cause) || fail_with(error, &cause);
    g_autoptr(GPtrArray) spare = g_ptr_array_new();
    for (guint i = objects->len; i-- > 0;) {
        if (g_hash_table_contains(walk->objects, ((Object *)objects->pdata[i])->name))
            continue;
        Object *object = g_ptr_array_steal_index_fast(objects, i);
        g_hash_table_insert(walk->objects, object->name, object);
        if (!object_is_visible_folder(object))
            continue;
        if (is_spare(walk, object->name))
            g_ptr_array_add(spare, object->name);
        else
            g_queue_push_tail(&walk->folders, object->name);
    }
    if (spare->len > 0)
        queue_spare(walk, spare);
    return true;
}

GHashTable *workspace_walk_partly(Api *api, const char *root, PartialWalk *partial, GError **error)
{
    g_autoptr(GHashTable) objects = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)object_free);
    FolderWalk walk = {api, root, G_QUEUE_INIT, objects, partial};
    g_queue_push_tail(&walk.folders, "");
    bool ok = api_batch(api, &(Batch){start_listing, finish_listing, &walk}, error);
    g_queue_clear(&walk.folders);
    return ok ? g_steal_pointer(&objects) : NULL;
}

GHashTable *workspace_walk(Api *api, const char *root, GError **error)
{
    return workspace_walk_partly(api, root, NULL, error);
}

// Journals store this digest, so its recipe never changes.
char *workspace_digest_files(GHashTable *objects, Millis *saved_at)
{
    g_autoptr(GString) files = g_string_new(NULL);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(objects), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next) {
        const Object *object = g_hash_table_lookup(objects, name->data);
        if (object->type != OBJECT_FILE)
            continue;
        // Without a time, a new id is the only sign that a file of the same size was replaced.
        gint64 version = object->modified_at ? object->modified_at : object->id;
        g_string_append_printf(files, "%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", object->name, version,
                               object->size);
        *saved_at = object->modified_at ? MAX(*saved_at, object->modified_at) : NEVER;
    }
    return text_digest(files->str);
}

static int by_path(const void *a, const void *b)
{
    const cJSON *first = *(cJSON *const *)a, *second = *(cJSON *const *)b;
    return text_compare_naturally(json_text_or(first, "path", ""), json_text_or(second, "path", ""));
}

cJSON *workspace_list(Api *api, const char *folder, Millis after, GError **error)
{
    g_autoptr(GString) url = g_string_new("/api/2.0/workspace/list");
    url_add(url, "path", folder);
    if (after)
        url_add_int(url, "notebooks_modified_after", after);
    g_autoptr(cJSON) listing = api_get(api, url->str, error);
    if (!listing)
        return NULL;
    // The server gives no order, and filters only notebooks.
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    cJSON *object;
    cJSON_ArrayForEach (object, json_get(listing, "objects"))
        if (!json_int(object, "modified_at") || json_int(object, "modified_at") > after)
            g_ptr_array_add(objects, object);
    g_ptr_array_sort(objects, by_path);
    cJSON *sorted = cJSON_CreateArray();
    for (guint i = 0; i < objects->len; i++)
        cJSON_AddItemToArray(sorted, cJSON_Duplicate(objects->pdata[i], true));
    return sorted;
}
