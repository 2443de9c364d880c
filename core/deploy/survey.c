#include "deploy/survey.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/chores.h"

#include <string.h>

// The entry of that name, which is made if need be.
static Entry *entry_named(Survey *survey, const char *name)
{
    Entry *entry = g_hash_table_lookup(survey->by_name, name);
    if (!entry) {
        entry = entry_new(survey->root, name);
        g_ptr_array_add(survey->entries, entry);
        g_hash_table_insert(survey->by_name, entry->name, entry);
    }
    return entry;
}

static void add_folders_above(GHashTable *folders, const char *name)
{
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));)
        g_hash_table_add(folders, g_strndup(name, (gsize)(slash - name)));
}

Survey *survey_new(Api *api, const Settings *settings, GError **error)
{
    g_autoptr(Survey) survey = g_new(Survey, 1);
    *survey = (Survey){
        .api = api,
        .settings = settings,
        .entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free),
        .by_name = g_hash_table_new(g_str_hash, g_str_equal),
        .folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .objects = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)object_free),
    };
    if (!(survey->assembly = assembly_new(settings, error)) ||
        !(survey->root = settings_workspace_path(settings, error)))
        return NULL;
    FOR_EACH (const Item, item, assembly_items(survey->assembly)) {
        Entry *entry = entry_named(survey, item->name);
        entry->item = item;
        add_folders_above(survey->folders, item->name);
        if (loop_interrupted(api->loop, error) ||
            !version_of_item(survey->assembly, item, NULL, NULL, &entry->wanted, error))
            return NULL;
    }
    return g_steal_pointer(&survey);
}

void survey_free(Survey *survey)
{
    g_clear_pointer(&survey->manifest, manifest_free);
    g_hash_table_unref(survey->objects);
    g_hash_table_unref(survey->folders);
    g_hash_table_unref(survey->by_name);
    g_ptr_array_unref(survey->entries);
    g_clear_pointer(&survey->assembly, assembly_free);
    g_free(survey->root);
    g_free(survey);
}

bool survey_has_folder(const Survey *survey, const char *name)
{
    const Object *object = g_hash_table_lookup(survey->objects, name);
    return object && object->type == OBJECT_FOLDER;
}

bool survey_has_other_owner(const Survey *survey)
{
    const Manifest *manifest = survey->manifest;
    return manifest->project && !(streq(manifest->project, settings_project_name(survey->settings)) &&
                                  streq(manifest->environment, settings_env(survey->settings)));
}

bool survey_is_displaced(const Survey *survey, const char *name)
{
    for (const char *slash = name; (slash = strchr(slash + 1, '/'));) {
        g_autofree char *above = g_strndup(name, (gsize)(slash - name));
        if (assembly_find(survey->assembly, above))
            return true;
    }
    return false;
}

bool survey_is_in_the_way(const Survey *survey, const Object *object)
{
    const Item *item = assembly_find(survey->assembly, object->name);
    if (item)
        return object->type != (item->format == FORMAT_FILE ? OBJECT_FILE : OBJECT_NOTEBOOK);
    if (g_hash_table_contains(survey->folders, object->name))
        return object->type != OBJECT_FOLDER;
    return survey_is_displaced(survey, object->name);
}

// Unlike a walk from the top, this asks for all the folders at once, and only for those that matter.
typedef struct {
    Survey *survey;
    GHashTable *asked, *listed; // names; `asked` owns them
    GQueue waiting;
} Listing;

static void ask_for(Listing *listing, const char *folder)
{
    if (g_hash_table_contains(listing->asked, folder))
        return;
    char *name = g_strdup(folder);
    g_hash_table_add(listing->asked, name);
    g_queue_push_tail(&listing->waiting, name);
}

static void ask_for_all(Listing *listing, GHashTable *folders)
{
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(folders), (GCompareFunc)strcmp);
    for (const GList *name = names; name; name = name->next)
        ask_for(listing, name->data);
}

static bool is_known_absent(const Listing *listing, const char *folder)
{
    const char *slash = strrchr(folder, '/');
    g_autofree char *parent = g_strndup(folder, slash ? (gsize)(slash - folder) : 0);
    return g_hash_table_contains(listing->listed, parent) && !survey_has_folder(listing->survey, folder);
}

static Call *start_listing(void *self, void **folder, GError **error G_GNUC_UNUSED)
{
    Listing *listing = self;
    while ((*folder = g_queue_pop_head(&listing->waiting)) && is_known_absent(listing, *folder))
        g_hash_table_add(listing->listed, *folder);
    return *folder ? workspace_start_listing(listing->survey->api, listing->survey->root, *folder) : NULL;
}

static bool finish_listing(void *self, void *folder, Call *call, GError **error)
{
    Listing *listing = self;
    Survey *survey = listing->survey;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) objects = workspace_finish_listing(call, survey->root, folder, &cause);
    // Something else may stand where the sources need a folder; the listing above shows what.
    if (!objects && !error_is(cause, ERROR_NOT_FOUND) && !(error_is(cause, ERROR_USAGE) && *(const char *)folder))
        return fail_with(error, &cause);
    g_hash_table_add(listing->listed, folder);
    while (objects && objects->len) {
        Object *object = g_ptr_array_steal_index(objects, objects->len - 1);
        g_hash_table_replace(survey->objects, object->name, object);
        if (object_is_visible_folder(object) &&
            (assembly_find(survey->assembly, object->name) || survey_is_displaced(survey, object->name)))
            ask_for(listing, object->name);
    }
    return true;
}

static bool list_waiting(Listing *listing, GError **error)
{
    bool ok = api_batch(listing->survey->api, &(Batch){start_listing, finish_listing, listing}, error);
    g_queue_clear(&listing->waiting);
    return ok;
}

static Manifest *parse_download(const Errand *download, const char *path, GError **error)
{
    GString *text = g_string_new(NULL);
    download_stream(download->file, sink_to_string, text);
    g_autoptr(GBytes) content = g_string_free_to_bytes(text);
    Manifest *manifest = manifest_parse(content, error);
    g_prefix_error(error, "cannot read the manifest %s: ", path);
    return manifest;
}

static bool take_manifest(Survey *survey, const char *path, const Errand *download, GError **error)
{
    g_autoptr(GError) cause = NULL;
    bool found = errand_finish(download, "read the manifest", path, &cause);
    Manifest *manifest = found ? parse_download(download, path, &cause) : NULL;
    if (!manifest && !error_is(cause, ERROR_NOT_FOUND))
        return fail_with(error, &cause);
    if (found && !manifest && !survey->damaged)
        user_tell(survey->api->user, TONE_WARNING, "the manifest %s is damaged, so contents are compared instead",
                  path);
    survey->damaged = found && !manifest;
    g_clear_pointer(&survey->manifest, manifest_free);
    survey->manifest = manifest ? manifest : manifest_new(NULL, NULL, NULL);
    return true;
}

// Also adds the folders of the records to `folders`.
static void take_records(Survey *survey, GHashTable *folders)
{
    FOR_EACH (Entry, entry, survey->entries)
        entry->record = (Record){0};
    if (survey_has_other_owner(survey))
        return;
    GHashTableIter records;
    void *name, *record;
    for (g_hash_table_iter_init(&records, survey->manifest->records);
         g_hash_table_iter_next(&records, &name, &record);) {
        entry_named(survey, name)->record = *(Record *)record;
        add_folders_above(folders, name);
    }
}

static bool read_listings_and_manifest(Survey *survey, GError **error)
{
    g_autofree char *path = workspace_path(survey->root, MANIFEST_NAME);
    g_auto(Errand) manifest = {0};
    if (!errand_download(&manifest, survey->api, path, FORMAT_FILE, error))
        return false;
    g_autoptr(GHashTable) asked = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) listed = g_hash_table_new(g_str_hash, g_str_equal);
    Listing listing = {survey, asked, listed, G_QUEUE_INIT};
    g_hash_table_remove_all(survey->objects);
    ask_for(&listing, "");
    ask_for_all(&listing, survey->folders);
    if (!list_waiting(&listing, error) || !take_manifest(survey, path, &manifest, error))
        return false;
    g_autoptr(GHashTable) former_folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    take_records(survey, former_folders);
    ask_for_all(&listing, former_folders);
    return list_waiting(&listing, error);
}

static bool look(void *api, Chore *chore, GError **error)
{
    return entry_look(chore->subject, api, &chore->errand, error);
}

static int compare_entries(const void *a, const void *b)
{
    return strcmp((*(Entry *const *)a)->name, (*(Entry *const *)b)->name);
}

bool survey_take(Survey *survey, GError **error)
{
    if (!read_listings_and_manifest(survey, error))
        return false;
    GHashTableIter objects;
    void *name;
    for (g_hash_table_iter_init(&objects, survey->objects); g_hash_table_iter_next(&objects, &name, NULL);)
        if (survey_is_in_the_way(survey, g_hash_table_lookup(survey->objects, name)))
            entry_named(survey, name);
    g_ptr_array_sort(survey->entries, compare_entries);
    FOR_EACH (Entry, entry, survey->entries)
        entry_see(entry, g_hash_table_lookup(survey->objects, entry->name));
    Chores chores = {survey->api, .doing = "Comparing", .advance = look, .data = survey->api};
    return chores_run(&chores, survey->entries, error);
}
