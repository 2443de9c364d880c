#include "deploy/version.h"

#include "base/each.h"
#include "base/text.h"

#include <string.h>

// Where a cell's title is, in a source notebook and in a Jupyter one.
#define TITLE_MARK " DBTITLE 1,"
#define CELL_DETAILS "application/vnd.databricks.v1+cell"

// A workspace prints some files in its own way: a query is a Jupyter notebook, and a document is other JSON.
typedef enum { FILE_PLAIN, FILE_QUERY, FILE_DOCUMENT } FileKind;

typedef struct {
    Format format;
    FileKind kind;
    GChecksum *bytes;
    GString *text; // stays empty for a plain file
    gint64 size;
    Sink sink;
    void *data;
} Hasher;

bool version_exists(const Version *version)
{
    return version->fingerprint.content.hex[0] != '\0';
}

bool hash_equal(const Hash *a, const Hash *b)
{
    return *a->hex && streq(a->hex, b->hex);
}

bool version_matches(const Version *live, const Version *version)
{
    const Fingerprint *seen = &live->fingerprint, *expected = &version->fingerprint;
    if (hash_equal(&live->digest, &version->digest) || hash_equal(&live->content_with_block, &expected->content))
        return true;
    // A workspace may state its default version where we stated none, or leave it unsaid.
    bool both_state_version = *seen->environment_version && *expected->environment_version;
    if (both_state_version && !streq(seen->environment_version, expected->environment_version))
        return false;
    return hash_equal(&seen->content, &expected->content) && streq(seen->environment.hex, expected->environment.hex);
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
    hasher->size += (gint64)length;
    if (hasher->format != FORMAT_FILE || hasher->kind != FILE_PLAIN)
        g_string_append_len(hasher->text, piece, (gssize)length);
    if (hasher->sink)
        hasher->sink(hasher->data, piece, length);
}

static Hash hash_of_text(const char *text)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    add_text(checksum, text);
    return hash_of(checksum);
}

// A line for each value within, whatever the spacing and the order of keys. Nulls and empty values say nothing.
static void describe_json(GString *description, const char *path, const cJSON *value)
{
    const char *text = cJSON_IsTrue(value) ? "true" : json_text_or(value, NULL, NULL);
    if (text)
        g_string_append_printf(description, "%s = %s\n", path, text);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    cJSON *member;
    cJSON_ArrayForEach (member, value)
        g_ptr_array_add(members, member);
    if (cJSON_IsObject(value))
        g_ptr_array_sort(members, json_compare_keys);
    for (guint i = 0; i < members->len; i++) {
        member = members->pdata[i];
        g_autofree char *inner =
            member->string ? g_strconcat(path, ".", member->string, NULL) : g_strdup_printf("%s[%u]", path, i);
        describe_json(description, inner, member);
    }
}

// The titles of a source export are given as the Jupyter notebook has them, if that is what it stands for.
static void add_source_titles(GString *titles, const char *text, Format format)
{
    const char *title = strstr(text, TITLE_MARK);
    while (title) {
        if (format == FORMAT_JUPYTER)
            title += strlen(TITLE_MARK);
        size_t length = strcspn(title, "\r\n");
        g_autofree char *line = g_strchomp(g_strndup(title, length));
        g_string_append(titles, line);
        title = strstr(title + length, TITLE_MARK);
    }
}

static void add_jupyter_titles(GString *titles, const cJSON *document)
{
    const cJSON *cell;
    cJSON_ArrayForEach (cell, json_get(document, "cells")) {
        // The key has dots, so it can't be part of a path.
        const cJSON *details = cJSON_GetObjectItemCaseSensitive(json_get(cell, "metadata"), CELL_DETAILS);
        g_string_append(titles, json_text_or(details, "title", ""));
    }
}

// `document` is the notebook's JSON, or NULL for the source format.
static Hash hash_of_environment(const Notebook *notebook, const cJSON *document)
{
    g_autofree char *environment = environment_describe(&notebook->environment);
    g_autoptr(GString) description = g_string_new(environment);
    describe_json(description, "compute", json_get(jupyter_databricks_metadata(document), "computePreferences"));
    return description->len > 0 ? hash_of_text(description->str) : (Hash){0};
}

static Hash hash_of_cells(const char *digest, const char *suffix, const GString *titles)
{
    g_autofree char *all = g_strconcat(digest, suffix, titles->str, NULL);
    return hash_of_text(all);
}

static void take_notebook(Version *version, const GString *text, const char *suffix)
{
    g_autoptr(GBytes) content = g_bytes_new_static(text->str, text->len);
    g_autoptr(Notebook) notebook = notebook_parse(content, NULL);
    if (!notebook)
        return;
    g_autoptr(cJSON) document = version->format != FORMAT_SOURCE ? json_parse(text->str, text->len) : NULL;
    // A notebook's digest leaves out the cells' titles, but changing one is an edit.
    g_autoptr(GString) titles = g_string_new(NULL);
    if (document)
        add_jupyter_titles(titles, document);
    else
        add_source_titles(titles, text->str, version->format);
    Fingerprint *fingerprint = &version->fingerprint;
    fingerprint->content = hash_of_cells(notebook->cells_digest, suffix, titles);
    fingerprint->environment = hash_of_environment(notebook, document);
    if (notebook->environment.version)
        g_strlcpy(fingerprint->environment_version, notebook->environment.version,
                  sizeof fingerprint->environment_version);

    g_autofree char *with_block = strstr(text->str, "/// script") ? notebook_digest_with_block(content) : NULL;
    if (with_block && !streq(with_block, notebook->cells_digest))
        version->content_with_block = hash_of_cells(with_block, suffix, titles);
}

static void take_document(Version *version, const GString *text)
{
    g_autoptr(cJSON) document = json_parse(text->str, text->len);
    if (!document)
        return;
    g_autoptr(GString) description = g_string_new(NULL);
    describe_json(description, "", document);
    version->fingerprint.content = hash_of_text(description->str);
}

static Version finish(Hasher *hasher, const char *language)
{
    // Python and R have the same header, so the bytes alone don't say which it is.
    const char *suffix = hasher->format == FORMAT_SOURCE ? language : "";
    add_text(hasher->bytes, suffix);
    Version version = {hasher->format, hash_of(hasher->bytes), {hash_of(hasher->bytes)}, .size = hasher->size};
    if (hasher->format != FORMAT_FILE || hasher->kind == FILE_QUERY)
        take_notebook(&version, hasher->text, suffix);
    else if (hasher->kind == FILE_DOCUMENT)
        take_document(&version, hasher->text);
    return version;
}

static FileKind file_kind(const char *name)
{
    static const char *const endings[] = {".lvdash.json", ".dbalert.json", ".geniespace.json"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++)
        if (g_str_has_suffix(name, endings[i]))
            return FILE_DOCUMENT;
    return g_str_has_suffix(name, QUERY_ENDING) ? FILE_QUERY : FILE_PLAIN;
}

bool version_of_item(const Assembly *assembly, const Item *item, Sink sink, void *data, Version *version,
                     GError **error)
{
    g_autoptr(GChecksum) bytes = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GString) text = g_string_new(NULL);
    Hasher hasher = {item->format, file_kind(item->name), bytes, text, .sink = sink, .data = data};
    if (!assembly_stream(assembly, item, add_piece, &hasher, error))
        return false;
    *version = finish(&hasher, language_name(item->language));
    version->holds_secret = assembly_inserts_secret(assembly, item);
    return true;
}

Version version_of_download(FILE *file, const char *name, Format format, const char *language)
{
    g_autoptr(GChecksum) bytes = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GString) text = g_string_new(NULL);
    Hasher hasher = {format, file_kind(name), bytes, text};
    file_stream(file, add_piece, &hasher);
    return finish(&hasher, language);
}
