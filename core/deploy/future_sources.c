#include "deploy/future_sources.h"

#include "base/each.h"
#include "base/text.h"
#include "project/local_sources.h"

typedef struct {
    Sources sources;
    const Comparison *comparison;
    Sources *workspace;
    bool is_deployed;
} FutureSources;

static const DeployEntry *find_entry(const FutureSources *future, const char *name)
{
    g_autofree char *name_in_deploy = sources_name_in_deploy(&future->sources, name);
    return g_hash_table_lookup(future->comparison->by_name, name_in_deploy);
}

static bool is_left_alone(const FutureSources *future, const char *name)
{
    const DeployEntry *entry = find_entry(future, name);
    return !entry || entry->action == ACTION_NONE || entry->action == ACTION_DISOWN;
}

static bool read_future(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error)
{
    FutureSources *future = (FutureSources *)sources;
    g_autoptr(GPtrArray) others = g_ptr_array_new();
    FOR_EACH (char, name, names)
        if (is_left_alone(future, name))
            g_ptr_array_add(others, name);
    if (!assembly_read(future->comparison->assembly, sources, names, found, error))
        return false;
    if (others->len == 0)
        return true;
    return future->workspace->read(future->workspace, others, found, error);
}

static bool read_future_files(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error)
{
    FutureSources *future = (FutureSources *)sources;
    g_autoptr(GPtrArray) ours = g_ptr_array_new(), others = g_ptr_array_new();
    FOR_EACH (char, name, names) {
        const DeployEntry *entry = g_hash_table_lookup(future->comparison->by_name, name);
        g_ptr_array_add(entry && entry->item ? ours : others, name);
    }
    if (!assembly_read_files(future->comparison->assembly, ours, found, error))
        return false;
    return others->len == 0 || future->workspace->read_files(future->workspace, others, found, error);
}

static GPtrArray *list_future_files(const FutureSources *future)
{
    GPtrArray *names = g_ptr_array_new();
    FOR_EACH (const DeployEntry, entry, future->comparison->entries)
        if (entry->item && entry->item->format == FORMAT_FILE)
            g_ptr_array_add(names, entry->item->name);
    const GPtrArray *present = future->workspace->plain_files;
    for (guint i = 0; present && i < present->len; i++) {
        const DeployEntry *entry = g_hash_table_lookup(future->comparison->by_name, present->pdata[i]);
        if (!entry || (!entry->item && entry->action != ACTION_REMOVE))
            g_ptr_array_add(names, present->pdata[i]);
    }
    return names;
}

// Once the deploy is done, its own notebooks have the stamps under which it saw their content.
static char *stamp_in_future(const Sources *sources, const char *name)
{
    const FutureSources *future = (const FutureSources *)sources;
    const DeployEntry *entry = find_entry(future, name);
    if (future->is_deployed && entry && entry->item)
        return *entry->record.stamp.text ? g_strdup(entry->record.stamp.text) : NULL;
    return future->workspace->stamp(future->workspace, name);
}

static Millis saved_at_in_future(const Sources *sources, const char *name)
{
    const FutureSources *future = (const FutureSources *)sources;
    const DeployEntry *entry = find_entry(future, name);
    if (entry && entry->action == ACTION_UPLOAD)
        return NEVER;
    return future->workspace->saved_at(future->workspace, name);
}

static void free_future(Sources *sources)
{
    g_ptr_array_unref(sources->names);
    g_ptr_array_unref(sources->plain_files);
    g_free(sources->files);
    g_free(sources);
}

static bool changes_plain_file(const DeployEntry *entry)
{
    bool is_file = entry->item && entry->item->format == FORMAT_FILE;
    bool was_file = entry->live.exists && entry->live.type == OBJECT_FILE;
    return (entry->action == ACTION_UPLOAD || entry->action == ACTION_REMOVE) && (is_file || was_file);
}

Sources *future_sources_new(const Comparison *comparison, const char *deploy_id, Sources *workspace)
{
    FutureSources *future = g_new(FutureSources, 1);
    *future = (FutureSources){.comparison = comparison, .workspace = workspace};
    Sources *sources = &future->sources;
    *sources = (Sources){
        .root = workspace->root,
        .top = workspace->top,
        .names = g_ptr_array_new_with_free_func(g_free),
        .read = read_future,
        .free = free_future,
        .saved_at = saved_at_in_future,
        .stamp = stamp_in_future,
        .plain_files = list_future_files(future),
        .read_files = read_future_files,
    };
    bool files_change = false;
    FOR_EACH (const DeployEntry, entry, comparison->entries) {
        if (entry->item && entry->item->format != FORMAT_FILE)
            g_ptr_array_add(sources->names, sources_name_in_plan(sources, entry->name));
        files_change |= changes_plain_file(entry);
    }
    FOR_EACH (const char, name, workspace->names)
        if (is_left_alone(future, name))
            g_ptr_array_add(sources->names, g_strdup(name));
    sources->files = files_change ? text_digest(deploy_id) : g_strdup(workspace->files);
    sources->files_saved_at = files_change ? NEVER : workspace->files_saved_at;
    return sources;
}

// The digest of the plain files, from the listing before the deploy and what that saw of its own objects. NULL if it
// could not look at one after uploading it.
static char *digest_files_afterwards(const FutureSources *future)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    GHashTableIter each;
    Object *object;
    for (g_hash_table_iter_init(&each, future->workspace->listing);
         g_hash_table_iter_next(&each, NULL, (void **)&object);)
        if (!g_hash_table_contains(future->comparison->by_name, object->name))
            g_hash_table_insert(files, object->name, g_memdup2(object, sizeof *object));
    FOR_EACH (const DeployEntry, entry, future->comparison->entries) {
        const LiveObject *live = &entry->live;
        Object seen = {entry->name, live->type, .id = live->id, .modified_at = live->modified_at, .size = live->size};
        if (live->exists)
            g_hash_table_insert(files, entry->name, g_memdup2(&seen, sizeof seen));
        else if (entry->item && entry->item->format == FORMAT_FILE)
            return NULL;
    }
    Millis saved_at = 0;
    return workspace_digest_files(files, &saved_at);
}

void future_sources_update(Sources *sources)
{
    FutureSources *future = (FutureSources *)sources;
    future->is_deployed = true;
    g_free(sources->files);
    sources->files = future->workspace->listing ? digest_files_afterwards(future) : NULL;
}
