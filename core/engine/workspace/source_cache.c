#include "engine/workspace/source_cache.h"

#include "base/text.h"

#include <string.h>
#include <unistd.h>

#define LARGEST_SOURCE (64 * MEGABYTE)

static char *cache_file(const SourceCache *cache, const char *path)
{
    g_autofree char *key = g_strconcat(cache->api->credentials->host, path, NULL);
    g_autofree char *digest = text_digest(key);
    return g_build_filename(cache->project, ".databricks-run", "sources", digest, NULL);
}

// A cached source ends with this line, which says what version it is.
static char *last_line(const Object *object)
{
    return g_strdup_printf("\n%" G_GINT64_FORMAT " %" G_GINT64_FORMAT "\n", object->id, object->modified_at);
}

static GBytes *read_cache_file(const SourceCache *cache, const char *path, const Object *object)
{
    g_autofree char *file = cache_file(cache, path), *ending = last_line(object);
    g_autoptr(GBytes) cached = file_read(file, LARGEST_SOURCE, NULL);
    if (!cached || !g_str_has_suffix(g_bytes_get_data(cached, NULL), ending))
        return NULL;
    return g_bytes_new_from_bytes(cached, 0, g_bytes_get_size(cached) - strlen(ending));
}

GBytes *source_cache_read(const SourceCache *cache, const char *path, const Object *object)
{
    if (!cache->project || !object || !object->modified_at)
        return NULL;
    GBytes *source = read_cache_file(cache, path, object);
    if (source || !cache->copies)
        return source;
    source = local_copies_read(cache->copies, object);
    if (source)
        source_cache_write(cache, path, object, source);
    return source;
}

void source_cache_write(const SourceCache *cache, const char *path, const Object *object, GBytes *source)
{
    if (cache->read_only || !cache->project || !object || !object->modified_at)
        return;
    g_autofree char *folder = state_folder(cache->project, "sources", NULL);
    if (!folder)
        return;
    g_autofree char *file = cache_file(cache, path), *ending = last_line(object);
    unlink(file);

    g_autofree char *content = g_strconcat(g_bytes_get_data(source, NULL), ending, NULL);
    g_autofree char *redacted = http_redact(cache->api->http, content);
    bool holds_credential = !streq(content, redacted);
    bool holds_nul = strlen(content) != g_bytes_get_size(source) + strlen(ending);
    if (holds_credential || holds_nul)
        return;
    // The file does not exist, so with these flags it is renamed into place but not synced.
    GFileSetContentsFlags flags = G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_ONLY_EXISTING;
    g_file_set_contents_full(file, content, -1, flags, 0600, NULL);
}
