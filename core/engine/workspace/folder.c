#include "engine/workspace/folder.h"

#include "api/job_runs.h"
#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "engine/workspace/file_reader.h"
#include "engine/workspace/listing.h"
#include "engine/workspace/source_cache.h"

#include <string.h>

#define HEADER_WITHIN 40 // bytes
#define HURRIED_WAIT clock_from_wall(2 * SECOND)

typedef struct {
    Sources sources;
    Api *api;
    SourceCache cache;
    bool hurried;
    GHashTable *listing;      // Object, by its name in a deploy: what the listing of the folder has shown
    GHashTable *objects;      // Object, by its name in a plan: those that were looked up one by one
    GHashTable *digests;      // by name: of each notebook that has been read
    GHashTable *file_digests; // the same for each plain file, by its name in a deploy
    bool was_denied;          // we were not allowed to look at a notebook
} WorkspaceSources;

// A batch of requests, one for each name.
typedef struct {
    WorkspaceSources *self;
    const GPtrArray *names;
    guint next;
    GHashTable *found;
} Lookup;

static const Object *find_object(const WorkspaceSources *self, const char *name)
{
    const Object *object = g_hash_table_lookup(self->objects, name);
    if (object)
        return object;
    g_autofree char *name_in_deploy = sources_name_in_deploy(&self->sources, name);
    return g_hash_table_lookup(self->listing, name_in_deploy);
}

static char *stamp_of(const Sources *sources, const char *name)
{
    return object_stamp(find_object((const WorkspaceSources *)sources, name));
}

static Millis saved_at(const Sources *sources, const char *name)
{
    const Object *object = find_object((const WorkspaceSources *)sources, name);
    return object ? object->modified_at : 0;
}

// Whether a listing of the folder has shown if the name exists.
static bool would_be_listed(const WorkspaceSources *self, const char *name)
{
    g_autofree char *below_top = sources_name_in_deploy(&self->sources, name);
    return self->sources.files && *below_top != '/' && *below_top != '.' && !strstr(below_top, "/.");
}

static Call *start_status(void *data, void **name, GError **error G_GNUC_UNUSED)
{
    Lookup *lookup = data;
    const Sources *sources = &lookup->self->sources;
    while (lookup->next < lookup->names->len) {
        const char *next = lookup->names->pdata[lookup->next++];
        bool has_path = *next == '/' || sources->root;
        if (!has_path || would_be_listed(lookup->self, next) || find_object(lookup->self, next))
            continue;
        *name = (char *)next;
        g_autofree char *path = workspace_path(sources->root, next);
        return workspace_start_status(lookup->self->api, path);
    }
    return NULL;
}

static bool finish_status(void *data, void *name, Call *call, GError **error)
{
    WorkspaceSources *self = ((Lookup *)data)->self;
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) status = call_json(call, &cause);
    if (error_is(cause, ERROR_NOT_FOUND))
        return true;
    if (cause && !error_is(cause, ERROR_DENIED))
        return fail_with(error, &cause);
    // A token that is scoped to jobs may not look, and can still run the notebook. No notebook keeps its extension.
    self->was_denied |= !status;
    g_autofree char *bare = notebook_name(name);
    if (!status && !streq(bare, name))
        return true;
    Object *object = object_new(name, status);
    if (!status)
        object->type = OBJECT_NOTEBOOK;
    g_hash_table_replace(self->objects, object->name, object);
    return true;
}

static bool may_be_notebook(const WorkspaceSources *self, const char *name)
{
    const Object *object = find_object(self, name);
    return object ? object->type == OBJECT_NOTEBOOK : !would_be_listed(self, name);
}

// As JSON, because nothing in a plain download tells a whole source from half of one, or from a proxy's page.
static Call *request_source(const WorkspaceSources *self, const char *name)
{
    g_autofree char *path = workspace_path(self->sources.root, name);
    g_autofree char *url = workspace_export_path(path, "SOURCE", false);
    Millis deadline = self->hurried ? clock_now() + HURRIED_WAIT : 0;
    return api_start(self->api, &(Request){.url = url, .deadline = deadline});
}

static Language language_of(const cJSON *export)
{
    if (json_is(export, "file_type", "sql"))
        return LANGUAGE_SQL;
    return json_is(export, "file_type", "scala") ? LANGUAGE_SCALA : LANGUAGE_PYTHON;
}

// An export need not have the header by which its language is known.
static GBytes *take_source(Call *call, GError **error)
{
    g_autoptr(cJSON) reply = call_json(call, error);
    if (!reply)
        return NULL;
    if (!json_text(reply, "content"))
        return fail_null(error, ERROR_UNREACHABLE, "the reply has no content");
    gsize size;
    g_autofree char *text = (char *)g_base64_decode(json_text(reply, "content"), &size);
    GString *source = g_string_new(NULL);
    if (!g_strstr_len(text, (gssize)MIN(size, HEADER_WITHIN), NOTEBOOK_HEADER))
        g_string_printf(source, "%s " NOTEBOOK_HEADER "\n", language_comment_mark(language_of(reply)));
    return g_string_free_to_bytes(g_string_append_len(source, text, (gssize)size));
}

static Call *start_export(void *data, void **name, GError **error G_GNUC_UNUSED)
{
    Lookup *lookup = data;
    const WorkspaceSources *self = lookup->self;
    while (lookup->next < lookup->names->len) {
        *name = lookup->names->pdata[lookup->next++];
        if (!may_be_notebook(self, *name))
            continue;
        g_autofree char *path = workspace_path(self->sources.root, *name);
        g_autoptr(GBytes) source = source_cache_read(&self->cache, path, find_object(self, *name));
        Notebook *cached = source ? notebook_parse(source, NULL) : NULL;
        if (!cached) {
            user_status(self->api->user, "Reading notebooks: %u/%u", lookup->next, lookup->names->len);
            return request_source(self, *name);
        }
        g_hash_table_insert(lookup->found, g_strdup(*name), cached);
    }
    return NULL;
}

static bool finish_export(void *data, void *name, Call *call, GError **error)
{
    Lookup *lookup = data;
    const WorkspaceSources *self = lookup->self;
    const Object *object = find_object(self, name);
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) source = take_source(call, &cause);
    Notebook *notebook = source ? notebook_parse(source, &cause) : NULL;
    if (notebook) {
        g_autofree char *path = workspace_path(self->sources.root, name);
        source_cache_write(&self->cache, path, object, source);
        g_hash_table_insert(lookup->found, g_strdup(name), notebook);
        return true;
    }
    bool is_unreachable = error_is(cause, ERROR_UNREACHABLE);
    // A %run target that we never saw listed may be anything, or hidden from us.
    if (!object && !is_unreachable)
        return true;
    return fail(error, is_unreachable ? ERROR_UNREACHABLE : ERROR_REFUSED,
                "cannot read %s, which is needed to plan the run: %s\nTo run without reading, set `analyze: false`.",
                (char *)name, cause->message);
}

// Notebooks that were not listed, such as a %run target in another folder, have yet to show their stamps. Those are
// asked for beside the sources, so they cost no time.
static GPtrArray *start_missing_statuses(const WorkspaceSources *self, const GPtrArray *names)
{
    GPtrArray *calls = g_ptr_array_new_full(names->len, (GDestroyNotify)call_free);
    g_ptr_array_set_size(calls, (int)names->len);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        if (find_object(self, name) || would_be_listed(self, name))
            continue;
        g_autofree char *path = workspace_path(self->sources.root, name);
        g_autoptr(GString) url = g_string_new("/api/2.0/workspace/get-status");
        url_add(url, "path", path);
        calls->pdata[i] = api_start(self->api, &(Request){.url = url->str, .deadline = clock_now() + HURRIED_WAIT});
    }
    return calls;
}

static bool read_notebooks(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error)
{
    WorkspaceSources *self = (WorkspaceSources *)sources;
    g_autoptr(GPtrArray) statuses = start_missing_statuses(self, names);
    bool ok = api_batch(self->api, &(Batch){start_export, finish_export, &(Lookup){self, names, 0, found}}, error);
    user_clear_status(self->api->user);
    for (guint i = 0; ok && i < names->len; i++) {
        const Notebook *notebook = g_hash_table_lookup(found, names->pdata[i]);
        if (notebook)
            g_hash_table_replace(self->digests, g_strdup(names->pdata[i]), g_strdup(notebook->digest));
        g_autoptr(cJSON) status = statuses->pdata[i] ? call_json(statuses->pdata[i], NULL) : NULL;
        Object *object = status ? object_new(names->pdata[i], status) : NULL;
        if (object)
            g_hash_table_replace(self->objects, object->name, object);
    }
    return ok;
}

static bool read_files(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error)
{
    const WorkspaceSources *self = (WorkspaceSources *)sources;
    FileReader reader = {self->api, &self->cache, sources_top(sources), self->listing};
    if (!file_reader_read(&reader, names, found, error))
        return false;
    FOR_EACH (const char, name, names) {
        GBytes *content = g_hash_table_lookup(found, name);
        if (content)
            g_hash_table_replace(self->file_digests, g_strdup(name), folder_digest_file(content));
    }
    return true;
}

char *folder_digest_file(GBytes *content)
{
    return g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, content);
}

GHashTable *folder_file_digests(const Sources *sources)
{
    return ((const WorkspaceSources *)sources)->file_digests;
}

const char *folder_digest_of(const Sources *sources, const char *name)
{
    return g_hash_table_lookup(((const WorkspaceSources *)sources)->digests, name);
}

static void free_sources(Sources *sources)
{
    WorkspaceSources *self = (WorkspaceSources *)sources;
    g_hash_table_unref(self->listing);
    g_hash_table_unref(self->objects);
    g_hash_table_unref(self->digests);
    g_hash_table_unref(self->file_digests);
    g_ptr_array_unref(sources->names);
    g_free(sources->root);
    g_free(sources->top);
    g_free(sources->files);
    g_clear_pointer(&sources->plain_files, g_ptr_array_unref);
    g_clear_pointer(&self->cache.copies, local_copies_free);
    g_free(self);
}

static void collect_names(WorkspaceSources *self)
{
    Sources *sources = &self->sources;
    g_ptr_array_set_size(sources->names, 0);
    GHashTableIter each;
    Object *object;
    for (g_hash_table_iter_init(&each, self->listing); g_hash_table_iter_next(&each, NULL, (void **)&object);)
        if (object->type == OBJECT_NOTEBOOK)
            g_ptr_array_add(sources->names, sources_name_in_plan(sources, object->name));
    for (g_hash_table_iter_init(&each, self->objects); g_hash_table_iter_next(&each, NULL, (void **)&object);)
        if (object->type == OBJECT_NOTEBOOK)
            g_ptr_array_add(sources->names, g_strdup(object->name));
}

static void collect_plain_files(WorkspaceSources *self)
{
    g_clear_pointer(&self->sources.plain_files, g_ptr_array_unref);
    self->sources.plain_files = g_ptr_array_new();
    GHashTableIter each;
    Object *object;
    for (g_hash_table_iter_init(&each, self->listing); g_hash_table_iter_next(&each, NULL, (void **)&object);)
        if (object_type_is_file(object->type))
            g_ptr_array_add(self->sources.plain_files, object->name);
}

static void take_whole_listing(WorkspaceSources *self)
{
    Sources *sources = &self->sources;
    sources->listing = self->listing;
    sources->listed_at = clock_now();
    sources->files = workspace_digest_files(self->listing, &sources->files_saved_at);
    collect_plain_files(self);
}

static bool list_rest(Sources *sources, GError **error)
{
    WorkspaceSources *self = (WorkspaceSources *)sources;
    sources->list_rest = NULL;
    if (!listing_complete(self->api, sources, self->listing, error))
        return false;
    g_hash_table_remove_all(self->objects);
    collect_names(self);
    take_whole_listing(self);
    return true;
}

static bool list_folder(WorkspaceSources *self, const FolderOptions *options, const Selection *selection,
                        GError **error)
{
    Sources *sources = &self->sources;
    bool is_whole;
    g_autoptr(GError) cause = NULL;
    GHashTable *objects =
        listing_for(self->api, sources, selection, options->rules, options->deploying, &is_whole, &cause);
    if (objects) {
        g_hash_table_unref(self->listing);
        self->listing = objects;
        g_hash_table_remove_all(self->objects);
    } else if (!error_is(cause, ERROR_NOT_FOUND)) {
        return fail_with(error, &cause);
    } else if (!options->deploying) {
        return fail(error, ERROR_USAGE, "%s\nAdd --deploy to upload the notebooks first, or correct workspace_path.",
                    cause->message);
    }
    if (is_whole) {
        take_whole_listing(self);
    } else {
        sources->list_rest = list_rest;
        collect_plain_files(self);
    }
    return true;
}

// Being denied a look may mean that the token is scoped to jobs, or that it is no good at all.
static bool check_login(const WorkspaceSources *self, GError **error)
{
    g_autofree char *path = runs_list_path(&(RunFilter){.active = true});
    g_autoptr(cJSON) runs = api_get(self->api, path, error);
    return runs != NULL;
}

// Looks at the notebooks that were named, as far as no listing has shown them.
static bool look_up_named(WorkspaceSources *self, const Selection *selection, GError **error)
{
    g_autoptr(GPtrArray) candidates = selection_candidates(selection, self->sources.root);
    if (!api_batch(self->api, &(Batch){start_status, finish_status, &(Lookup){self, candidates}}, error))
        return false;
    collect_names(self);
    return !self->was_denied || check_login(self, error);
}

static bool list(WorkspaceSources *self, const FolderOptions *options, const Selection *selection, GError **error)
{
    bool wants_all = options->top && (options->deploying || selection_needs_listing(selection));
    if (wants_all && !list_folder(self, options, selection, error))
        return false;
    if (!look_up_named(self, selection, error))
        return false;
    // If one is missing, the planner can only suggest what was meant if it sees them all.
    bool one_is_missing = self->sources.names->len < selection->notebooks->len;
    if (!wants_all && options->top && one_is_missing && list_folder(self, options, selection, NULL))
        return look_up_named(self, selection, error);
    return !loop_interrupted(self->api->loop, error);
}

Sources *folder_open(Api *api, const FolderOptions *options, const Selection *selection, GError **error)
{
    WorkspaceSources *self = g_new(WorkspaceSources, 1);
    *self = (WorkspaceSources){
        .api = api,
        .cache = {api, settings_root(options->settings), options->read_only},
        .hurried = options->hurried,
        .listing = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)object_free),
        .digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .file_digests = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
        .objects = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)object_free),
    };
    self->sources = (Sources){
        .names = g_ptr_array_new_with_free_func(g_free),
        .read = read_notebooks,
        .free = free_sources,
        .saved_at = saved_at,
        .stamp = stamp_of,
        .read_files = read_files,
    };
    if (options->top && !options->deploying)
        self->cache.copies = local_copies_new(api, options->settings, options->top);
    g_autoptr(Sources) sources = &self->sources;
    sources_place(sources, options->top, options->pipeline_folder);
    return list(self, options, selection, error) ? g_steal_pointer(&sources) : NULL;
}
