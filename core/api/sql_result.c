#include "api/sql_result.h"

#include "api/sql.h"
#include "base/error.h"

#include <string.h>

typedef struct {
    Api *api;
    const char *id;
    guint columns;
    RowHandler handle;
    void *data;
    gint64 rows, last_chunk; // so far
} ChunkReader;

const cJSON *sql_columns(const cJSON *status)
{
    return json_get(status, "manifest.schema.columns");
}

static bool count_row(const SqlCell *cells, void *self, GError **error)
{
    ChunkReader *reader = self;
    reader->rows++;
    if (reader->api && loop_interrupted(reader->api->loop, error))
        return false;
    return reader->handle(cells, reader->data, error);
}

static cJSON *get_chunk(const ChunkReader *reader, gint64 index, GError **error)
{
    g_autofree char *rest = g_strdup_printf("/result/chunks/%" G_GINT64_FORMAT, index);
    g_autofree char *path = sql_path(reader->id, rest);
    // The statement has run, so its rows are worth waiting for.
    return api_send(reader->api, &(Request){.url = path, .retry = RETRY_LONG}, error);
}

static bool read_inline(ChunkReader *reader, const cJSON *rows, GError **error)
{
    g_autofree SqlCell *cells = g_new(SqlCell, reader->columns);
    const cJSON *row;
    cJSON_ArrayForEach (row, rows) {
        const cJSON *value = row->child;
        for (guint i = 0; i < reader->columns; i++, value = value ? value->next : NULL) {
            const char *text = json_text(value, NULL);
            cells[i] = (SqlCell){text, text ? strlen(text) : 0};
        }
        if (!count_row(cells, reader, error))
            return false;
    }
    return true;
}

// A link is a credential, and leads outside the workspace. So it gets an Http of its own, which has no token to send
// and nobody to trace to.
static bool download(const Api *api, const cJSON *link, FILE *to, GError **error)
{
    const char *url = json_text_or(link, "external_link", "");
    if (!g_str_has_prefix(url, "https://") && g_str_has_prefix(api->credentials->host, "https://"))
        return fail(error, ERROR_FAILED, "the link to the result is not HTTPS");
    g_autoptr(GStrvBuilder) lines = g_strv_builder_new();
    const cJSON *header;
    cJSON_ArrayForEach (header, json_get(link, "http_headers")) {
        g_autofree char *line = g_strdup_printf("%s: %s", header->string, json_text_or(header, NULL, ""));
        g_strv_builder_add(lines, line);
    }
    g_auto(GStrv) headers = g_strv_builder_end(lines);
    User nobody = {0};
    g_autoptr(Http) http = http_new(api->loop, &nobody);
    Request request = {"GET", url, (const char *const *)headers, .download = to, .retry = RETRY_FOR_A_MINUTE};
    g_autoptr(Call) call = http_start(http, &request);
    g_autoptr(GError) cause = NULL;
    if (call_wait(call, &cause))
        return true;
    if (error_is(cause, ERROR_INTERRUPTED) || error_is(cause, ERROR_SYSTEM))
        return fail_with(error, &cause);
    // The cause's own words may repeat the link.
    if (call_reply(call)->status)
        return fail(error, cause->code, "the workspace's cloud storage answered HTTP %ld", call_reply(call)->status);
    return fail(error, cause->code,
                "the workspace's cloud storage cannot be reached. Where a network blocks it, `sql --inline` gets up to "
                "25 MiB through the workspace itself.");
}

// Links expire within minutes, so one that is refused is asked for afresh, once.
static bool download_or_renew(const ChunkReader *reader, const cJSON *link, FILE *to, GError **error)
{
    g_autoptr(GError) cause = NULL;
    if (download(reader->api, link, to, &cause))
        return true;
    if (!error_is(cause, ERROR_DENIED) && !error_is(cause, ERROR_REFUSED))
        return fail_with(error, &cause);
    g_autoptr(cJSON) chunk = get_chunk(reader, json_int(link, "chunk_index"), error);
    if (!chunk)
        return false;
    return download(reader->api, cJSON_GetArrayItem(json_get(chunk, "external_links"), 0), to, error);
}

// A chunk is read only once it is whole, so that a download can be retried without repeating rows.
static bool read_link(ChunkReader *reader, const cJSON *link, GError **error)
{
    g_autoptr(FILE) file = file_temporary(error);
    if (!file || !download_or_renew(reader, link, file, error))
        return false;
    rewind(file);
    return rows_read(file, reader->columns, count_row, reader, error);
}

// Sets *announces_more if the chunk names one that follows it.
static bool read_chunk(ChunkReader *reader, const cJSON *chunk, bool *announces_more, GError **error)
{
    gint64 next = json_int(chunk, "next_chunk_index");
    const cJSON *link;
    cJSON_ArrayForEach (link, json_get(chunk, "external_links")) {
        if (!read_link(reader, link, error))
            return false;
        reader->last_chunk = MAX(reader->last_chunk, json_int(link, "chunk_index"));
        next = MAX(next, json_int(link, "next_chunk_index"));
    }
    *announces_more = next > reader->last_chunk;
    return read_inline(reader, json_get(chunk, "data_array"), error);
}

bool sql_read_rows(Api *api, const cJSON *status, RowHandler handle, void *data, GError **error)
{
    guint columns = (guint)cJSON_GetArraySize(sql_columns(status));
    ChunkReader reader = {api, json_text_or(status, "statement_id", ""), columns, handle, data};
    bool announces_more;
    if (!read_chunk(&reader, json_get(status, "result"), &announces_more, error))
        return false;
    // A chunk need not name its successor, and a manifest need not count them.
    gint64 chunk_count = json_int(status, "manifest.total_chunk_count");
    while (announces_more || reader.last_chunk + 1 < chunk_count) {
        reader.last_chunk++;
        gint64 rows_before = reader.rows;
        g_autoptr(cJSON) chunk = get_chunk(&reader, reader.last_chunk, error);
        if (!chunk || !read_chunk(&reader, chunk, &announces_more, error))
            return false;
        if (reader.rows == rows_before && !json_get(chunk, "chunk_index") && !json_get(chunk, "external_links"))
            return fail(error, ERROR_FAILED, "chunk %" G_GINT64_FORMAT " of the result is missing", reader.last_chunk);
    }
    gint64 total = json_int(status, "manifest.total_row_count");
    if (reader.rows >= total || json_true(status, "manifest.truncated"))
        return true;
    return fail(error, ERROR_FAILED, "only %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " rows arrived", reader.rows,
                total);
}
