#include "deploy/compare.h"

#include "api/identity.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/phase.h"

#include <string.h>

#define LISTING_SERVES_FOR (10 * SECOND)
// So many are listed in one round trip, which is less than it costs to check a listing and use it again.
#define FEW_FOLDERS 20

DeployEntry *comparison_entry(Comparison *comparison, const char *name)
{
    DeployEntry *entry = g_hash_table_lookup(comparison->by_name, name);
    if (!entry) {
        entry = entry_new(comparison->root, name);
        g_ptr_array_add(comparison->entries, entry);
        g_hash_table_insert(comparison->by_name, entry->name, entry);
    }
    return entry;
}

static void add_folders_above(GHashTable *folders, const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        g_hash_table_add(folders, g_strndup(name, (gsize)(slash - name)));
}

DeployEntry *comparison_add_source(Comparison *comparison, const Item *item)
{
    DeployEntry *entry = comparison_entry(comparison, item->name);
    entry->item = item;
    add_folders_above(comparison->folders, item->name);
    return entry;
}

const Item *comparison_find_source(const Comparison *comparison, const char *name)
{
    const DeployEntry *entry = g_hash_table_lookup(comparison->by_name, name);
    return entry ? entry->item : NULL;
}

Comparison *comparison_new(const char *root, const char *project, const char *environment)
{
    Comparison *comparison = g_new(Comparison, 1);
    *comparison = (Comparison){
        .project = project,
        .environment = environment,
        .root = g_strdup(root),
        .entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .objects = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)object_free),
    };
    return comparison;
}

Comparison *comparison_of_assembly(Api *api, Assembly *assembly, const Destination *destination, GError **error)
{
    g_autoptr(Comparison) comparison =
        comparison_new(destination->root, destination->project, destination->environment);
    comparison->api = api;
    comparison->assembly = assembly;
    comparison->is_bundle = destination->is_bundle;
    FOR_EACH (const Item, item, assembly_items(comparison->assembly)) {
        if (loop_interrupted(api->loop, error))
            return NULL;
        DeployEntry *entry = comparison_add_source(comparison, item);
        if (!version_of_item(comparison->assembly, item, NULL, NULL, &entry->wanted, error))
            return NULL;
    }
    return g_steal_pointer(&comparison);
}

Comparison *comparison_of_sources(Api *api, const Settings *settings, GError **error)
{
    g_autoptr(Assembly) assembly = assembly_to_deploy(settings, error);
    if (!assembly)
        return NULL;
    g_autofree char *root = find_workspace_path(api, settings, error);
    if (!root)
        return NULL;
    Destination destination = {root, settings_project_name(settings), settings_env(settings)};
    return comparison_of_assembly(api, g_steal_pointer(&assembly), &destination, error);
}

void comparison_free(Comparison *comparison)
{
    g_clear_pointer(&comparison->manifest, manifest_free);
    g_hash_table_unref(comparison->objects);
    g_hash_table_unref(comparison->folders);
    g_hash_table_unref(comparison->by_name);
    g_ptr_array_unref(comparison->entries);
    g_clear_pointer(&comparison->assembly, assembly_free);
    cJSON_Delete(comparison->origin);
    g_free(comparison->root);
    g_free(comparison);
}

bool comparison_has_folder(const Comparison *comparison, const char *name)
{
    const Object *object = g_hash_table_lookup(comparison->objects, name);
    return object && object->type == OBJECT_FOLDER;
}

bool comparison_has_other_owner(const Comparison *comparison)
{
    const Manifest *manifest = comparison->manifest;
    if (!manifest->project)
        return false;
    return !streq(manifest->project, comparison->project) || !streq(manifest->environment, comparison->environment);
}

bool comparison_is_displaced(const Comparison *comparison, const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/')) {
        g_autofree char *above = g_strndup(name, (gsize)(slash - name));
        if (comparison_find_source(comparison, above))
            return true;
    }
    return false;
}

bool comparison_is_in_the_way(const Comparison *comparison, const Object *object)
{
    const Item *item = comparison_find_source(comparison, object->name);
    if (item)
        return item->format == FORMAT_FILE ? !object_type_is_file(object->type) : object->type != OBJECT_NOTEBOOK;
    if (g_hash_table_contains(comparison->folders, object->name))
        return object->type != OBJECT_FOLDER;
    return comparison_is_displaced(comparison, object->name);
}

// Unlike a walk from the top, this asks for all the folders at once, and only for those that matter.
typedef struct {
    Comparison *comparison;
    GHashTable *asked, *listed; // names; `asked` owns them
    GQueue waiting;
} FolderListing;

static void ask_for(FolderListing *listing, const char *folder)
{
    if (g_hash_table_contains(listing->asked, folder))
        return;
    char *name = g_strdup(folder);
    g_hash_table_add(listing->asked, name);
    g_queue_push_tail(&listing->waiting, name);
}

static void ask_for_all(FolderListing *listing, GHashTable *folders)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(folders), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        ask_for(listing, name->data);
}

static bool is_known_absent(const FolderListing *listing, const char *folder)
{
    const char *slash = strrchr(folder, '/');
    g_autofree char *parent = g_strndup(folder, slash ? (gsize)(slash - folder) : 0);
    return g_hash_table_contains(listing->listed, parent) && !comparison_has_folder(listing->comparison, folder);
}

static Call *start_listing(void *self, void **item, GError **error G_GNUC_UNUSED)
{
    FolderListing *listing = self;
    while (!g_queue_is_empty(&listing->waiting)) {
        char *folder = g_queue_pop_head(&listing->waiting);
        if (!is_known_absent(listing, folder)) {
            *item = folder;
            return workspace_start_listing(listing->comparison->api, listing->comparison->root, folder);
        }
        g_hash_table_add(listing->listed, folder);
    }
    return NULL;
}

// A folder may be missing. Below the top, something else may also have its name, which the listing of its parent shows.
static bool means_no_folder(const GError *cause, const char *folder)
{
    bool is_top = *folder == '\0';
    return error_is(cause, ERROR_NOT_FOUND) || (error_is(cause, ERROR_USAGE) && !is_top);
}

static bool finish_listing(void *self, void *folder, Call *call, GError **error)
{
    FolderListing *listing = self;
    Comparison *comparison = listing->comparison;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) objects = workspace_finish_listing(call, comparison->root, folder, &cause);
    if (!objects && !means_no_folder(cause, folder))
        return fail_with(error, &cause);
    g_hash_table_add(listing->listed, folder);
    while (objects && objects->len) {
        Object *object = g_ptr_array_steal_index(objects, objects->len - 1);
        g_hash_table_replace(comparison->objects, object->name, object);
        // A folder that has to go is emptied first, so its contents matter too.
        if (object_is_visible_folder(object) && comparison_is_in_the_way(comparison, object))
            ask_for(listing, object->name);
    }
    return true;
}

static bool list_waiting(FolderListing *listing, GError **error)
{
    bool ok = api_batch(listing->comparison->api, &(Batch){start_listing, finish_listing, listing}, error);
    g_queue_clear(&listing->waiting);
    return ok;
}

static bool start_manifest(const Comparison *comparison, ObjectRequest *download, GError **error)
{
    g_autofree char *path = workspace_path(comparison->root, MANIFEST_NAME);
    return object_download(download, comparison->api, path, FORMAT_FILE, error);
}

static bool take_manifest(Comparison *comparison, const ObjectRequest *download, GError **error)
{
    g_autofree char *path = workspace_path(comparison->root, MANIFEST_NAME);
    g_autofree char *name = g_strconcat("the manifest ", path, NULL);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) content = object_finish_download(download, name, G_MAXSIZE, &cause);
    bool found = content != NULL;
    Manifest *manifest = found ? manifest_parse(content, comparison->is_bundle, &cause) : NULL;
    if (found)
        g_prefix_error(&cause, "cannot read %s: ", name);
    if (!manifest && !error_is(cause, ERROR_NOT_FOUND))
        return fail_with(error, &cause);
    if (found && !manifest && !comparison->manifest_damaged)
        user_tell(comparison->api->user, TONE_WARNING, "%s is damaged, so contents are compared instead", name);
    comparison->manifest_damaged = found && !manifest;
    g_clear_pointer(&comparison->manifest, manifest_free);
    comparison->manifest = manifest ? manifest : manifest_new(NULL, NULL, NULL);
    return true;
}

// An older manifest lacks the extension that some notebooks keep, and says nothing of a notebook's environment.
static void take_record(Comparison *comparison, const char *name, const Record *record)
{
    g_autofree char *with_extension = g_strconcat(name, ".ipynb", NULL);
    g_autofree char *name_now = notebook_name(with_extension);
    bool was_misnamed = record->deployed.format == FORMAT_JUPYTER && !g_hash_table_contains(comparison->objects, name);
    DeployEntry *entry = comparison_entry(comparison, was_misnamed ? name_now : name);
    entry->record = *record;
    if (g_str_has_suffix(entry->name, QUERY_ENDING))
        entry->record.deployed.format = FORMAT_FILE;
    if (record->deployed.format != FORMAT_FILE && hash_equal(&record->deployed.digest, &entry->wanted.digest))
        entry->record.deployed = entry->wanted;
}

// Also adds the folders of the records to `folders`.
static void take_records(Comparison *comparison, GHashTable *folders)
{
    FOR_EACH (DeployEntry, entry, comparison->entries)
        entry->record = (Record){0};
    if (comparison_has_other_owner(comparison))
        return;
    GHashTableIter records;
    void *name, *record;
    for (g_hash_table_iter_init(&records, comparison->manifest->records);
         g_hash_table_iter_next(&records, &name, &record);) {
        take_record(comparison, name, record);
        add_folders_above(folders, name);
    }
}

static bool read_listings_and_manifest(Comparison *comparison, GError **error)
{
    g_auto(ObjectRequest) manifest = {0};
    if (!start_manifest(comparison, &manifest, error))
        return false;
    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    FolderListing listing = {comparison, asked, listed, G_QUEUE_INIT};
    g_hash_table_remove_all(comparison->objects);
    ask_for(&listing, "");
    ask_for_all(&listing, comparison->folders);
    if (!list_waiting(&listing, error))
        return false;
    if (!take_manifest(comparison, &manifest, error))
        return false;
    g_autoptr(GHashTable) former_folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    take_records(comparison, former_folders);
    ask_for_all(&listing, former_folders);
    if (!list_waiting(&listing, error))
        return false;
    if (g_hash_table_size(asked) > FEW_FOLDERS)
        comparison->listed_at = clock_now();
    return true;
}

void comparison_use_listing(Comparison *comparison, GHashTable *listing, Millis listed_at)
{
    GHashTableIter each;
    void *listed;
    for (g_hash_table_iter_init(&each, listing); g_hash_table_iter_next(&each, NULL, &listed);) {
        Object *object = object_copy(listed);
        g_hash_table_replace(comparison->objects, object->name, object);
    }
    comparison->listed_at = listed_at;
}

// A deploy that wrote during or after the listing has left a record that is pending, or has another stamp.
static bool listing_agrees_with_manifest(const Comparison *comparison)
{
    GHashTableIter each;
    void *name;
    const Record *record;
    for (g_hash_table_iter_init(&each, comparison->manifest->records);
         g_hash_table_iter_next(&each, &name, (void **)&record);) {
        g_autofree char *stamp = object_stamp(g_hash_table_lookup(comparison->objects, name));
        if (version_exists(&record->pending) || !streq(stamp, record->stamp.text))
            return false;
    }
    return !comparison->manifest_damaged;
}

// Reads the manifest, and gives the listing up unless that shows it to be right still.
static bool check_listing(Comparison *comparison, GError **error)
{
    g_autofree char *last_writer = comparison->manifest ? g_strdup(comparison->manifest->writer) : NULL;
    bool is_first_look = !comparison->manifest;
    g_auto(ObjectRequest) manifest = {0};
    if (!start_manifest(comparison, &manifest, error) || !take_manifest(comparison, &manifest, error))
        return false;
    bool has_same_writer = is_first_look || streq(last_writer, comparison->manifest->writer);
    if (!has_same_writer || !listing_agrees_with_manifest(comparison))
        comparison->listed_at = 0;
    return true;
}

static bool read_workspace(Comparison *comparison, GError **error)
{
    if (clock_now() - comparison->listed_at > LISTING_SERVES_FOR)
        comparison->listed_at = 0;
    if (comparison->listed_at && !check_listing(comparison, error))
        return false;
    if (!comparison->listed_at)
        return read_listings_and_manifest(comparison, error);
    g_autoptr(GHashTable) listed_already = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    take_records(comparison, listed_already);
    return true;
}

static bool identify(void *api, WorkItem *work, GError **error)
{
    return entry_identify(work->subject, api, &work->request, error);
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp((*(DeployEntry *const *)a)->name, (*(DeployEntry *const *)b)->name);
}

bool compare_with_workspace(Comparison *comparison, GError **error)
{
    if (!read_workspace(comparison, error))
        return false;
    GHashTableIter objects;
    void *name;
    for (g_hash_table_iter_init(&objects, comparison->objects); g_hash_table_iter_next(&objects, &name, NULL);)
        if (comparison_is_in_the_way(comparison, g_hash_table_lookup(comparison->objects, name)))
            comparison_entry(comparison, name);
    g_ptr_array_sort(comparison->entries, compare_entries);
    FOR_EACH (DeployEntry, entry, comparison->entries) {
        entry_update(entry, g_hash_table_lookup(comparison->objects, entry->name));
        // That listing is from before the lock and any prompt, so the object is looked at again before it is replaced.
        if (comparison->listed_at)
            entry->live.seen_at = comparison->listed_at - LISTING_SERVES_FOR;
    }
    DeployPhase phase = {comparison->api, .title = "Comparing", .width = FULL_WIDTH, .advance = identify,
                         .data = comparison->api};
    return phase_run(&phase, comparison->entries, error);
}
