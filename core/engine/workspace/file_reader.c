#include "engine/workspace/file_reader.h"

#include "api/workspace.h"
#include "base/error.h"
#include "project/sources.h"

typedef struct {
    const FileReader *reader;
    const GPtrArray *names;
    guint next;
    GHashTable *found;
} Download;

static Call *start_download(void *data, void **item, GError **error G_GNUC_UNUSED)
{
    Download *download = data;
    const FileReader *reader = download->reader;
    while (download->next < download->names->len) {
        Object *object = g_hash_table_lookup(reader->listing, download->names->pdata[download->next++]);
        if (!object || object->type != OBJECT_FILE || object->size > LARGEST_FILE_TO_READ)
            continue;
        g_autofree char *path = workspace_path(reader->top, object->name);
        GBytes *cached = source_cache_read(reader->cache, path, object);
        if (cached) {
            g_hash_table_insert(download->found, g_strdup(object->name), cached);
            continue;
        }
        *item = object;
        user_status(reader->api->user, "Reading files: %u/%u", download->next, download->names->len);
        g_autofree char *url = workspace_export_path(path, "AUTO", false);
        return api_start(reader->api, &(Request){.url = url});
    }
    return NULL;
}

// A file that we may not read is as one that is not found.
static bool finish_download(void *data, void *item, Call *call, GError **error)
{
    Download *download = data;
    const FileReader *reader = download->reader;
    const Object *object = item;
    g_autoptr(GError) cause = NULL;
    g_autoptr(cJSON) reply = call_json(call, &cause);
    if (error_is(cause, ERROR_INTERRUPTED) || error_is(cause, ERROR_UNREACHABLE))
        return fail_with(error, &cause);
    const char *encoded = json_text(reply, "content");
    if (!encoded && (!reply || object->size > 0))
        return true;
    gsize size;
    guchar *decoded = g_base64_decode(encoded ? encoded : "", &size);
    decoded[size] = '\0'; // there is room for that, and the cache takes it for a text
    GBytes *content = g_bytes_new_take(decoded, size);
    g_autofree char *path = workspace_path(reader->top, object->name);
    source_cache_write(reader->cache, path, object, content);
    g_hash_table_insert(download->found, g_strdup(object->name), content);
    return true;
}

bool file_reader_read(const FileReader *reader, const GPtrArray *names, GHashTable *found, GError **error)
{
    Download download = {reader, names, 0, found};
    bool ok = api_batch(reader->api, &(Batch){start_download, finish_download, &download}, error);
    user_clear_status(reader->api->user);
    return ok;
}
