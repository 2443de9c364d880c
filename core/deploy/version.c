#include "deploy/version.h"

#include "base/text.h"
#include "deploy/object_request.h"

#include <string.h>

// Where a cell's title is, in a source notebook and in a Jupyter one.
#define TITLE_MARK " DBTITLE 1,"
#define CELL_DETAILS "application/vnd.databricks.v1+cell"

typedef struct {
    Format format;
    GChecksum *bytes;
    GString *notebook; // stays empty for a plain file
    Sink sink;
    void *data;
} Hasher;

bool version_exists(const Version *version)
{
    return version->fingerprint.hex[0] != '\0';
}

bool hash_equal(const Hash *a, const Hash *b)
{
    return *a->hex && streq(a->hex, b->hex);
}

static Hash hash_of(GChecksum *checksum)
{
    Hash hash = {0};
    g_strlcpy(hash.hex, g_checksum_get_string(checksum), sizeof hash.hex);
    return hash;
}

static void add_text(GChecksum *checksum, const char *text)
{
    g_checksum_update(checksum, (const guchar *)text, -1);
}

static void add_piece(void *self, const char *piece, gsize length)
{
    Hasher *hasher = self;
    g_checksum_update(hasher->bytes, (const guchar *)piece, (gssize)length);
    if (hasher->format != FORMAT_FILE)
        g_string_append_len(hasher->notebook, piece, (gssize)length);
    if (hasher->sink)
        hasher->sink(hasher->data, piece, length);
}

static void add_source_titles(GChecksum *checksum, const GString *text)
{
    const char *title = strstr(text->str, TITLE_MARK);
    while (title) {
        size_t length = strcspn(title, "\r\n");
        g_autofree char *line = g_strchomp(g_strndup(title, length));
        add_text(checksum, line);
        title = strstr(title + length, TITLE_MARK);
    }
}

static void add_jupyter_titles(GChecksum *checksum, const GString *text)
{
    g_autoptr(cJSON) document = json_parse(text->str, text->len);
    const cJSON *cell;
    cJSON_ArrayForEach (cell, json_get(document, "cells")) {
        // The key has dots, so it can't be part of a path.
        const cJSON *details = cJSON_GetObjectItemCaseSensitive(json_get(cell, "metadata"), CELL_DETAILS);
        add_text(checksum, json_text_or(details, "title", ""));
    }
}

static Version finish(Hasher *hasher, const char *language)
{
    // Python and R have the same header, so the bytes alone don't say which it is.
    const char *suffix = hasher->format == FORMAT_SOURCE ? language : "";
    add_text(hasher->bytes, suffix);
    Version version = {hasher->format, hash_of(hasher->bytes), hash_of(hasher->bytes)};
    g_autoptr(GBytes) content = g_bytes_new_static(hasher->notebook->str, hasher->notebook->len);
    g_autoptr(Notebook) notebook = hasher->format == FORMAT_FILE ? NULL : notebook_parse(content, NULL);
    if (notebook) {
        g_autoptr(GChecksum) cells = g_checksum_new(G_CHECKSUM_SHA256);
        add_text(cells, notebook->digest);
        add_text(cells, suffix);
        // A notebook's digest leaves out the cells' titles, but changing one is an edit.
        if (hasher->format == FORMAT_SOURCE)
            add_source_titles(cells, hasher->notebook);
        else
            add_jupyter_titles(cells, hasher->notebook);
        version.fingerprint = hash_of(cells);
    }
    return version;
}

bool version_of_item(const Assembly *assembly, const Item *item, Sink sink, void *data, Version *version,
                     GError **error)
{
    g_autoptr(GChecksum) bytes = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GString) notebook = g_string_new(NULL);
    Hasher hasher = {item->format, bytes, notebook, sink, data};
    if (!assembly_stream(assembly, item, add_piece, &hasher, error))
        return false;
    *version = finish(&hasher, language_name(item->language));
    return true;
}

Hash fingerprint_of_download(FILE *file, Format format, const char *language)
{
    g_autoptr(GChecksum) bytes = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GString) notebook = g_string_new(NULL);
    Hasher hasher = {format, bytes, notebook};
    download_stream(file, add_piece, &hasher);
    return finish(&hasher, language).fingerprint;
}
