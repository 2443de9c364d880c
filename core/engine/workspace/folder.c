#include "engine/workspace/folder.h"

#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

#define NOTEBOOK_HEADER "Databricks notebook source"
#define HURRIED_WAIT clock_from_wall(2 * SECOND)

typedef struct {
    Sources sources;
    Api *api;
    char *project;
    bool read_only, hurried;
    GHashTable *objects; // Object, by name
} WorkspaceSources;

// A batch of requests, one for each name.
typedef struct {
    WorkspaceSources *self;
    const GPtrArray *names;
    guint next;
    GHashTable *found;
} Lookup;

static int compare_names(const void *a, const void *b)
{
    return strcmp(a, b);
}

bool workspace_sources_relist(Sources *sources, GError **error)
{
    WorkspaceSources *self = (WorkspaceSources *)sources;
    GHashTable *objects = workspace_walk(self->api, sources->root, error);
    if (!objects)
        return false;
    g_hash_table_unref(self->objects);
    self->objects = objects;
    g_autoptr(GString) files = g_string_new(NULL);
    g_autoptr(GList) names = g_list_sort(g_hash_table_get_keys(objects), compare_names);
    for (const GList *name = names; name; name = name->next) {
        const Object *object = g_hash_table_lookup(objects, name->data);
        if (object->type == OBJECT_FILE)
            g_string_append_printf(files, "%s %" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", object->name,
                                   object->modified_at, object->size);
    }
    g_free(sources->files);
    sources->files = text_digest(files->str);
    return true;
}

static Call *start_status(void *data, void **name, GError **error G_GNUC_UNUSED)
{
    Lookup *lookup = data;
    const Sources *sources = &lookup->self->sources;
    while (lookup->next < lookup->names->len) {
        const char *next = *name = lookup->names->pdata[lookup->next++];
        if (*next != '/' && (!sources->root || sources->files)) // nowhere to look, or listed already
            continue;
        g_autofree char *path = workspace_path(sources->root, next);
        return api_start_get(lookup->self->api, "/api/2.0/workspace/get-status", "path", path);
    }
    return NULL;
}

static bool finish_status(void *data, void *name, Call *call, GError **error)
{
    Lookup *lookup = data;
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) status = call_json(call, &cause);
    if (!status && !error_is(cause, ERROR_DENIED))
        return error_is(cause, ERROR_NOT_FOUND) || fail_with(error, &cause);
    // A token that is scoped to jobs may not look, and can still run the notebook; no notebook keeps its extension.
    g_autofree char *bare = notebook_name(name);
    if (!status && !streq(bare, name))
        return true;
    Object *object = object_new(name, status);
    object->type = status ? object->type : OBJECT_NOTEBOOK;
    g_hash_table_replace(lookup->self->objects, object->name, object);
    return true;
}

static char *cache_path(const WorkspaceSources *self, const char *name)
{
    g_autofree char *path = workspace_path(self->sources.root, name);
    g_autofree char *key = g_strconcat(self->api->credentials->host, path, NULL);
    g_autofree char *digest = text_digest(key);
    return g_build_filename(self->project, ".databricks-run", "sources", digest, NULL);
}

// A cached source ends with this line. NULL if there is nothing to tell its versions apart by.
static char *cache_stamp(const WorkspaceSources *self, const char *name)
{
    const Object *object = g_hash_table_lookup(self->objects, name);
    if (!self->project || !object || !object->modified_at)
        return NULL;
    return g_strdup_printf("\n%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", object->id, object->modified_at);
}

static Notebook *read_cache(const WorkspaceSources *self, const char *name)
{
    g_autofree char *stamp = cache_stamp(self, name);
    g_autofree char *path = stamp ? cache_path(self, name) : NULL;
    g_autoptr(GBytes) cached = path ? file_read(path, 64 * MEGABYTE, NULL) : NULL;
    if (!cached || !g_str_has_suffix(g_bytes_get_data(cached, NULL), stamp))
        return NULL;
    g_autoptr(GBytes) source = g_bytes_new_from_bytes(cached, 0, g_bytes_get_size(cached) - strlen(stamp));
    return notebook_parse(source, NULL);
}

// The cache is only an economy, so failing to write it is no error, and nothing is synced.
static void write_cache(const WorkspaceSources *self, const char *name, GBytes *source)
{
    g_autofree char *stamp = self->read_only ? NULL : cache_stamp(self, name);
    g_autofree char *folder = stamp ? state_folder(self->project, "sources", NULL) : NULL;
    if (!folder)
        return;
    g_autofree char *content = g_strconcat(g_bytes_get_data(source, NULL), stamp, NULL);
    g_autofree char *redacted = http_redact(self->api->http, content);
    g_autofree char *path = cache_path(self, name);
    unlink(path);
    if (streq(content, redacted) && strlen(content) == g_bytes_get_size(source) + strlen(stamp))
        g_file_set_contents_full(path, content, -1, G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING,
                                 0600, NULL);
}

static bool may_be_notebook(const WorkspaceSources *self, const char *name)
{
    const Object *object = g_hash_table_lookup(self->objects, name);
    bool would_be_listed = self->sources.files && *name != '/' && *name != '.' && !strstr(name, "/.");
    return object ? object->type == OBJECT_NOTEBOOK : !would_be_listed;
}

// As JSON, because nothing in a plain download tells a whole source from half of one, or from a proxy's page.
static Call *request_source(const WorkspaceSources *self, const char *name)
{
    g_autofree char *path = workspace_path(self->sources.root, name);
    g_autoptr(GString) url = g_string_new("/api/2.0/workspace/export?format=SOURCE");
    url_add(url, "path", path);
    return api_start(self->api,
                     &(Request){.url = url->str, .deadline = self->hurried ? clock_now() + HURRIED_WAIT : 0});
}

// An export need not have the header by which its language is known.
static GBytes *take_source(Call *call, GError **error)
{
    g_autoptr(cJSON) reply = call_json(call, error);
    if (!json_text(reply, "content"))
        return reply ? fail_null(error, ERROR_UNREACHABLE, "the reply has no content") : NULL;
    gsize size;
    g_autofree char *text = (char *)g_base64_decode(json_text(reply, "content"), &size);
    const char *mark = json_is(reply, "file_type", "sql") ? "--" : json_is(reply, "file_type", "scala") ? "//" : "#";
    GString *source = g_string_new(NULL);
    if (!g_strstr_len(text, (gssize)MIN(size, 40), NOTEBOOK_HEADER))
        g_string_printf(source, "%s " NOTEBOOK_HEADER "\n", mark);
    return g_string_free_to_bytes(g_string_append_len(source, text, (gssize)size));
}

static Call *start_export(void *data, void **name, GError **error G_GNUC_UNUSED)
{
    Lookup *lookup = data;
    while (lookup->next < lookup->names->len) {
        *name = lookup->names->pdata[lookup->next++];
        if (!may_be_notebook(lookup->self, *name))
            continue;
        Notebook *cached = read_cache(lookup->self, *name);
        if (!cached) {
            user_status(lookup->self->api->user, "Reading notebooks: %u/%u", lookup->next, lookup->names->len);
            return request_source(lookup->self, *name);
        }
        g_hash_table_insert(lookup->found, g_strdup(*name), cached);
    }
    return NULL;
}

static bool finish_export(void *data, void *name, Call *call, GError **error)
{
    Lookup *lookup = data;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GBytes) source = take_source(call, &cause);
    Notebook *notebook = source ? notebook_parse(source, &cause) : NULL;
    if (notebook) {
        write_cache(lookup->self, name, source);
        g_hash_table_insert(lookup->found, g_strdup(name), notebook);
        return true;
    }
    // A %run target that we never saw listed may be anything, or hidden from us.
    if (!g_hash_table_contains(lookup->self->objects, name) && !error_is(cause, ERROR_UNREACHABLE))
        return true;
    return fail(error, error_is(cause, ERROR_UNREACHABLE) ? ERROR_UNREACHABLE : ERROR_REFUSED,
                "cannot read %s, which is needed to plan the run: %s\nTo run without reading, set `analyze: false`.",
                (char *)name, cause->message);
}

static bool read_notebooks(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error)
{
    Lookup lookup = {(WorkspaceSources *)sources, names, 0, found};
    bool ok = api_batch(lookup.self->api, &(Batch){start_export, finish_export, &lookup}, error);
    user_clear_status(lookup.self->api->user);
    return ok;
}

static void free_sources(Sources *sources)
{
    WorkspaceSources *self = (WorkspaceSources *)sources;
    g_hash_table_unref(self->objects);
    g_ptr_array_unref(sources->names);
    g_free(sources->root);
    g_free(sources->files);
    g_free(self->project);
    g_free(self);
}

static void collect_names(WorkspaceSources *self)
{
    g_ptr_array_set_size(self->sources.names, 0);
    g_autoptr(GList) objects = g_hash_table_get_values(self->objects);
    for (const GList *link = objects; link; link = link->next)
        if (((Object *)link->data)->type == OBJECT_NOTEBOOK)
            g_ptr_array_add(self->sources.names, g_strdup(((Object *)link->data)->name));
}

static bool list(WorkspaceSources *self, const Selection *selection, bool all, bool deploying, GError **error)
{
    Sources *sources = &self->sources;
    g_autoptr(GError) cause = NULL;
    if (all && !workspace_sources_relist(sources, &cause)) {
        if (!error_is(cause, ERROR_NOT_FOUND))
            return fail_with(error, &cause);
        if (!deploying)
            return fail(error, ERROR_USAGE,
                        "%s\nAdd --deploy to upload the notebooks first, or correct workspace_path.", cause->message);
        sources->files = text_digest("");
    }
    g_autoptr(GPtrArray) candidates = selection_candidates(selection, sources->root);
    if (!api_batch(self->api, &(Batch){start_status, finish_status, &(Lookup){self, candidates}}, error))
        return false;
    collect_names(self);
    // One is missing, and the planner can only suggest what was meant if it sees them all.
    if (!all && sources->root && sources->names->len < selection->notebooks->len)
        return list(self, selection, true, false, NULL) || !loop_interrupted(self->api->loop, error);
    return true;
}

Sources *workspace_sources_new(Api *api, const WorkspaceFolder *folder, const Selection *selection, GError **error)
{
    WorkspaceSources *self = g_new(WorkspaceSources, 1);
    *self = (WorkspaceSources){
        {g_strdup(folder->root), g_ptr_array_new_with_free_func(g_free), NULL, read_notebooks, free_sources},
        api,
        g_strdup(folder->project),
        folder->read_only,
        folder->hurried,
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)object_free),
    };
    g_autoptr(Sources) sources = &self->sources;
    bool all = folder->root && (folder->deploying || selection_needs_listing(selection));
    return list(self, selection, all, folder->deploying, error) ? g_steal_pointer(&sources) : NULL;
}
