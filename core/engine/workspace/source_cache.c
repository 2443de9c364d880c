#include "engine/workspace/source_cache.h"

#include "base/text.h"

#include <string.h>
#include <unistd.h>

#define LARGEST_SOURCE (64 * MEGABYTE)

static char *cache_file(const Api *api, const char *project, const char *path)
{
    g_autofree char *key = g_strconcat(api->credentials->host, path, NULL);
    g_autofree char *digest = text_digest(key);
    return g_build_filename(project, ".databricks-run", "sources", digest, NULL);
}

// A cached source ends with this line, which says what version it is.
static char *last_line(const Object *object)
{
    return g_strdup_printf("\n%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", object->id, object->modified_at);
}

GBytes *source_cache_read_bytes(const Api *api, const char *project, const char *path, const Object *object)
{
    if (!project || !object || !object->modified_at)
        return NULL;
    g_autofree char *file = cache_file(api, project, path), *ending = last_line(object);
    g_autoptr(GBytes) cached = file_read(file, LARGEST_SOURCE, NULL);
    if (!cached || !g_str_has_suffix(g_bytes_get_data(cached, NULL), ending))
        return NULL;
    return g_bytes_new_from_bytes(cached, 0, g_bytes_get_size(cached) - strlen(ending));
}

Notebook *source_cache_read(const Api *api, const char *project, const char *path, const Object *object)
{
    g_autoptr(GBytes) source = source_cache_read_bytes(api, project, path, object);
    return source ? notebook_parse(source, NULL) : NULL;
}

void source_cache_write(const Api *api, const char *project, const char *path, const Object *object, GBytes *source)
{
    if (!project || !object || !object->modified_at)
        return;
    g_autofree char *folder = state_folder(project, "sources", NULL);
    if (!folder)
        return;
    g_autofree char *file = cache_file(api, project, path), *ending = last_line(object);
    unlink(file);

    g_autofree char *content = g_strconcat(g_bytes_get_data(source, NULL), ending, NULL);
    g_autofree char *redacted = http_redact(api->http, content);
    bool holds_credential = !streq(content, redacted);
    bool holds_nul = strlen(content) != g_bytes_get_size(source) + strlen(ending);
    if (holds_credential || holds_nul)
        return;
    // The file does not exist, so with these flags it is renamed into place but not synced.
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
    g_file_set_contents_full(file, content, -1, flags, 0600, NULL);
}
