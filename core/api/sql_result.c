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
    gint64 rows; // so far
} ChunkReader;

const cJSON *sql_columns(const cJSON *status)
{
    return json_get(status, "manifest.schema.columns");
}

static bool count_row(const SqlCell *cells, void *self, GError **error)
{
    ChunkReader *reader = self;
    reader->rows++;
    if (loop_interrupted(reader->api->loop, error))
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

// Sets *next to the index of the chunk after this one, or to 0 if there is none.
static bool read_chunk(ChunkReader *reader, const cJSON *chunk, gint64 *next, GError **error)
{
    *next = json_int(chunk, "next_chunk_index");
    const cJSON *link;
    cJSON_ArrayForEach (link, json_get(chunk, "external_links")) {
        if (!read_link(reader, link, error))
            return false;
        if (!link->next)
            *next = MAX(*next, json_int(link, "next_chunk_index"));
    }
    return read_inline(reader, json_get(chunk, "data_array"), error);
}

bool sql_read_rows(Api *api, const cJSON *status, RowHandler handle, void *data, GError **error)
{
    guint columns = (guint)cJSON_GetArraySize(sql_columns(status));
    ChunkReader reader = {api, json_text_or(status, "statement_id", ""), columns, handle, data};
    gint64 next;
    if (!read_chunk(&reader, json_get(status, "result"), &next, error))
        return false;
    for (gint64 index = 0; next > index;) {
        index = next;
        g_autoptr(cJSON) chunk = get_chunk(&reader, index, error);
        if (!chunk || !read_chunk(&reader, chunk, &next, error))
            return false;
    }
    gint64 total = json_int(status, "manifest.total_row_count");
    if (reader.rows >= total || json_true(status, "manifest.truncated"))
        return true;
    return fail(error, ERROR_FAILED, "only %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT " rows arrived", reader.rows,
                total);
}
