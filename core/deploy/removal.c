#include "deploy/removal.h"

#include "base/each.h"
#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "deploy/compare.h"

#define MOST_LISTED 50

typedef struct {
    GHashTable *objects;           // Object, by its path, which is also its name: everything but folders
    GPtrArray *paths;              // theirs, sorted
    GHashTable *deployed, *edited; // the paths that a manifest records, by whether they are still as it says
} FolderContents;

static void folder_contents_clear(FolderContents *contents)
{
    g_ptr_array_unref(contents->paths);
    g_hash_table_unref(contents->objects);
    g_hash_table_unref(contents->deployed);
    g_hash_table_unref(contents->edited);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FolderContents, folder_contents_clear)

static const Object *add_copy(GHashTable *objects, const Object *object, const char *name)
{
    Object *copy = object_copy(object);
    text_assign(&copy->name, name);
    g_hash_table_replace(objects, copy->name, copy);
    return copy;
}

// Unlike a single walk, this also looks into the folders whose names start with a dot.
static bool list_all(Api *api, const char *folder, FolderContents *contents, GError **error)
{
    g_autoptr(GHashTable) objects = workspace_walk(api, folder, error);
    if (!objects)
        return false;
    g_autoptr(GList) all = g_hash_table_get_values(objects);
    for (const GList *item = all; item; item = item->next) {
        const Object *object = item->data;
        g_autofree char *path = workspace_path(folder, object->name);
        if (object->type != OBJECT_FOLDER)
            g_ptr_array_add(contents->paths, add_copy(contents->objects, object, path)->name);
        else if (!object_is_visible_folder(object) && !list_all(api, path, contents, error))
            return false;
    }
    return true;
}

static bool compare_with_manifest(Api *api, const OurFolder *ours, const char *folder, FolderContents *contents,
                                  GError **error)
{
    g_autoptr(Comparison) comparison = comparison_new(folder, ours->bundle_name, ours->target);
    comparison->api = api;
    comparison->is_bundle = true;
    FOR_EACH (const char, path, contents->paths)
        if (path_below(folder, path))
            add_copy(comparison->objects, g_hash_table_lookup(contents->objects, path), path_below(folder, path));
    comparison->listed_at = clock_now();
    if (!compare_with_workspace(comparison, error))
        return false;
    FOR_EACH (const DeployEntry, entry, comparison->entries)
        g_hash_table_add(entry_is_ours(entry) ? contents->deployed : contents->edited, g_strdup(entry->path));
    return true;
}

// There is a manifest for each `file_path` that the bundle has had.
static bool read_contents(Api *api, const OurFolder *ours, FolderContents *contents, GError **error)
{
    if (!list_all(api, ours->root_path, contents, error))
        return false;
    g_ptr_array_sort(contents->paths, text_compare_elements);
    FOR_EACH (const char, path, contents->paths) {
        if (!g_str_has_suffix(path, "/" MANIFEST_NAME))
            continue;
        g_autofree char *folder = g_strndup(path, strlen(path) - strlen("/" MANIFEST_NAME));
        if (!compare_with_manifest(api, ours, folder, contents, error))
            return false;
    }
    return true;
}

// A deploy's manifest and locks, the record of runs, the libraries that were built for a job, and what Python has
// compiled.
static bool is_made_by_a_run(const char *path)
{
    g_autofree char *folder = g_path_get_dirname(path);
    g_autofree char *name = g_path_get_basename(folder);
    return text_in(name, STATE_FOLDER " .internal __pycache__") || g_str_has_suffix(folder, "/" RECORD_FOLDER);
}

// NULL if nothing is lost with it.
static const char *describe_loss(const FolderContents *contents, const char *path)
{
    if (g_hash_table_contains(contents->deployed, path))
        return NULL;
    if (g_hash_table_contains(contents->edited, path))
        return "was edited in the workspace";
    if (strstr(path, "/" STATE_FOLDER "/saved/"))
        return "is the saved copy of an edit";
    return is_made_by_a_run(path) ? NULL : "is not on record as deployed from here";
}

static bool refuse_losses(Api *api, const OurFolder *ours, GError **error)
{
    g_auto(FolderContents) contents = {
        .objects = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)object_free),
        .paths = g_ptr_array_new(),
        .deployed = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .edited = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    if (!read_contents(api, ours, &contents, error))
        return false;
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, path, contents.paths) {
        const char *loss = describe_loss(&contents, path);
        if (loss)
            g_ptr_array_add(lines, g_strdup_printf("%s %s", path_below(ours->root_path, path), loss));
    }
    if (lines->len == 0)
        return true;
    g_autofree char *list = text_join(lines, "\n  ", MOST_LISTED);
    return fail(error, ERROR_REFUSED,
                "removing %s would lose work:\n  %s\n"
                "Move what you want to keep out of that folder. To remove it all, with no copy, add --force.",
                ours->root_path, list);
}

bool removal_check(Api *api, const OurFolder *ours, bool force, bool *exists, GError **error)
{
    g_auto(ObjectRequest) status = {0};
    g_autoptr(GError) cause = NULL;
    object_get_status(&status, api, ours->root_path);
    *exists = object_request_finish(&status, "look at", ours->root_path, &cause);
    if (!*exists)
        return error_is(cause, ERROR_NOT_FOUND) || fail_with(error, &cause);
    return force || refuse_losses(api, ours, error);
}

bool removal_apply(Api *api, const OurFolder *ours, GError **error)
{
    g_autoptr(cJSON) body = cJSON_CreateObject();
    json_set_text(body, "path", ours->root_path);
    json_set_bool(body, "recursive", true);
    g_autoptr(GError) cause = NULL;
    Request request = {"POST", "/api/2.0/workspace/delete", .json = body, .resend_safe = true};
    g_autoptr(cJSON) reply = api_send(api, &request, &cause);
    // After a lost reply, the request that is sent again finds nothing.
    if (reply || error_is(cause, ERROR_NOT_FOUND))
        return true;
    g_prefix_error(&cause, "cannot remove %s: ", ours->root_path);
    return fail_with(error, &cause);
}
