#include "notebook/notebook.h"

#include "base/each.h"
#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"

#include <string.h>

#define LONGEST_HEADER 256
#define SEPARATOR "COMMAND ----------"

static const struct {
    const char *name, *magic, *extension, *mark;
} languages[] = {
    [LANGUAGE_PYTHON] = {"PYTHON", "python", ".py", "#"},
    [LANGUAGE_SQL] = {"SQL", "sql", ".sql", "--"},
    [LANGUAGE_SCALA] = {"SCALA", "scala", ".scala", "//"},
    [LANGUAGE_R] = {"R", "r", ".r", "#"},
};

const char *language_name(Language language)
{
    return languages[language].name;
}

const char *language_comment_mark(Language language)
{
    return languages[language].mark;
}

static bool has_extension(const char *path, const char *extension)
{
    const char *dot = strrchr(path, '.');
    return dot && g_ascii_strcasecmp(dot, extension) == 0;
}

// What follows the language's comment mark and `word` on a line, or NULL if it doesn't start so.
static const char *after_marker(const char *line, Language language, const char *word)
{
    if (!g_str_has_prefix(line, languages[language].mark))
        return NULL;
    line += strlen(languages[language].mark);
    return *line == ' ' && g_str_has_prefix(line + 1, word) ? line + 1 + strlen(word) : NULL;
}

static bool is_blank(const char *text)
{
    return text && !text[strspn(text, " \t\r\n")];
}

// Only ASCII counts, so a notebook in the wrong encoding is refused by name rather than taken for a plain file.
static bool has_header(GBytes *content, Language language)
{
    gsize size = 0, length = 0;
    const char *bytes = g_bytes_get_data(content, &size);
    char line[LONGEST_HEADER + 1] = "";
    for (gsize i = 0; i < MIN(size, LONGEST_HEADER) && bytes[i] != '\n' && bytes[i] != '\r'; i++)
        if (g_ascii_isgraph(bytes[i]))
            line[length++] = g_ascii_tolower(bytes[i]);
    const char *mark = languages[language].mark;
    return g_str_has_prefix(line, mark) && streq(line + strlen(mark), "databricksnotebooksource");
}

Format notebook_format(const char *path, GBytes *content, Language *language)
{
    for (Language each = 0; each < G_N_ELEMENTS(languages); each++)
        if (has_extension(path, languages[each].extension) && has_header(content, each)) {
            *language = each;
            return FORMAT_SOURCE;
        }
    return has_extension(path, ".ipynb") && !g_str_has_suffix(path, QUERY_ENDING) ? FORMAT_JUPYTER : FORMAT_FILE;
}

bool file_is_notebook(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autoptr(FILE) file = fopen(path, "rb");
    char start[LONGEST_HEADER];
    g_autoptr(GBytes) header = g_bytes_new(start, file ? fread(start, 1, sizeof start, file) : 0);
    Language language;
    return notebook_format(path, header, &language) != FORMAT_FILE;
}

char *notebook_name(const char *path)
{
    if (g_str_has_suffix(path, DESIGNER_ENDING) || g_str_has_suffix(path, QUERY_ENDING))
        return g_strdup(path);
    bool known = has_extension(path, ".ipynb");
    for (Language each = 0; each < G_N_ELEMENTS(languages); each++)
        known |= has_extension(path, languages[each].extension);
    return known ? g_strndup(path, (gsize)(strrchr(path, '.') - path)) : g_strdup(path);
}

// Steps over blank lines, counting them.
static const char *skip_blank_lines(const char *text, int *line)
{
    for (const char *at = text; g_ascii_isspace(*at); at++)
        if (*at == '\n') {
            text = at + 1;
            ++*line;
        }
    return text;
}

// A NULL `magic` is taken from the text, else from the notebook. Cells that hold nothing are dropped.
static void add_cell(Notebook *notebook, const char *magic, const char *text, int line)
{
    g_autofree char *typed = NULL;
    text = skip_blank_lines(text, &line);
    const char *start = text + strspn(text, " \t");
    if (!magic && *start == '%') {
        start += strspn(start, "%");
        size_t length = strcspn(start, " \t\n");
        magic = typed = g_ascii_strdown(start, (gssize)length);
        text = skip_blank_lines(start + length + strspn(start + length, " \t"), &line);
    }
    size_t length = strlen(text);
    while (length && g_ascii_isspace(text[length - 1]))
        length--;
    if (!length && !typed)
        return;

    NotebookCell *cell = g_new(NotebookCell, 1);
    cell->magic = g_strdup(streq(magic, "py") ? "python" : magic ? magic : languages[notebook->language].magic);
    cell->text = g_strdup_printf("%.*s%s", (int)length, text, length ? "\n" : "");
    cell->line = line;
    g_ptr_array_add(notebook->cells, cell);
}

// Ends the line at *rest and moves on to the next. NULL after the last.
static char *take_line(char **rest)
{
    char *line = *rest, *end = line ? strchr(line, '\n') : NULL;
    *rest = end ? end + 1 : NULL;
    if (end)
        end[end > line && end[-1] == '\r' ? -1 : 0] = '\0';
    return line;
}

// Reads a script block at the start of *text, if there is a whole one, and moves past it. Gives the number of lines.
static int take_script_block(Notebook *notebook, char **text)
{
    int lines = 0;
    const char *at = skip_blank_lines(*text, &lines), *mark = languages[notebook->language].mark;
    g_autoptr(GString) toml = g_string_new(NULL);
    for (bool is_first = true; g_str_has_prefix(at, mark); is_first = false) {
        size_t length = strcspn(at, "\n");
        g_autofree char *comment = g_strstrip(g_strndup(at + strlen(mark), length - strlen(mark)));
        at += at[length] ? length + 1 : length;
        lines++;
        bool is_cell = g_str_has_prefix(comment, "MAGIC") || g_str_has_prefix(comment, SEPARATOR);
        if (is_cell || is_first != streq(comment, "/// script"))
            break;
        if (streq(comment, "///")) {
            environment_read_block(&notebook->environment, toml->str);
            *text += at - *text;
            return lines;
        }
        if (!is_first)
            g_string_append_printf(toml, "%s\n", comment);
    }
    return 0;
}

bool notebook_has_marks(const char *text)
{
    g_autofree char *copy = g_strdup(text);
    char *rest = copy;
    for (const char *line = take_line(&rest); line; line = take_line(&rest)) {
        if (g_str_has_prefix(line, BYTE_ORDER_MARK))
            line += strlen(BYTE_ORDER_MARK);
        for (Language each = 0; each < G_N_ELEMENTS(languages); each++)
            if (is_blank(after_marker(line, each, NOTEBOOK_HEADER)) || after_marker(line, each, SEPARATOR) ||
                after_marker(line, each, "MAGIC %"))
                return true;
    }
    return false;
}

static void read_source(Notebook *notebook, char *text, bool block_is_code)
{
    g_autoptr(GString) cell = g_string_new(NULL);
    bool started = false, marked = false;
    int number = 1, first = 2;
    take_line(&text);
    // A workspace may put its block above one that the author wrote.
    for (int lines = 1; text && lines > 0 && !block_is_code; number += lines)
        lines = take_script_block(notebook, &text);
    for (const char *line; number++, (line = take_line(&text));) {
        if (is_blank(after_marker(line, notebook->language, SEPARATOR))) {
            add_cell(notebook, NULL, cell->str, first);
            g_string_truncate(cell, 0);
            started = false;
            continue;
        }
        const char *unmarked = after_marker(line, notebook->language, "MAGIC");
        if (!started) {
            if (is_blank(line) || after_marker(line, notebook->language, "DBTITLE "))
                continue;
            started = true;
            marked = unmarked != NULL;
            first = number;
        }
        g_string_append(cell, marked && unmarked ? unmarked + (*unmarked == ' ') : line);
        g_string_append_c(cell, '\n');
    }
    add_cell(notebook, NULL, cell->str, first);
}

const cJSON *jupyter_databricks_metadata(const cJSON *document)
{
    // The key has dots, so it can't be part of a path.
    return cJSON_GetObjectItemCaseSensitive(json_get(document, "metadata"), "application/vnd.databricks.v1+notebook");
}

static Language jupyter_language(const cJSON *document)
{
    const cJSON *metadata = json_get(document, "metadata"), *ours = jupyter_databricks_metadata(document);
    const char *name = json_text_or(metadata, "language_info.name", json_text_or(metadata, "kernelspec.language", ""));
    for (Language each = 0; each < G_N_ELEMENTS(languages); each++)
        if (g_ascii_strcasecmp(json_text_or(ours, "language", name), languages[each].name) == 0)
            return each;
    return LANGUAGE_PYTHON;
}

// A cell's source is one string or a list of them.
static GString *jupyter_source(const cJSON *cell)
{
    const cJSON *source = json_get(cell, "source"), *piece = NULL;
    g_autoptr(GString) joined = g_string_new(json_text(source, NULL));
    cJSON_ArrayForEach (piece, source)
        g_string_append(joined, json_text_or(piece, NULL, ""));

    GString *text = g_string_sized_new(joined->len);
    for (const char *at = joined->str; *at; at++)
        if (at[0] != '\r' || at[1] != '\n')
            g_string_append_c(text, *at);
    return text;
}

// Lines are numbered as in the source format, which is how a workspace exports the notebook.
static bool read_jupyter(Notebook *notebook, const char *text, GError **error)
{
    g_autoptr(cJSON) document = json_parse(text, strlen(text));
    const cJSON *cells = json_get(document, "cells"), *cell = NULL;
    if (!cJSON_IsArray(cells))
        return fail(error, ERROR_USAGE, "not a Jupyter notebook of format 4: %s. Open it in Jupyter and save it again",
                    document ? "it has no list of cells" : "its JSON is damaged");
    notebook->language = jupyter_language(document);
    environment_read_metadata(&notebook->environment,
                              json_get(jupyter_databricks_metadata(document), "environmentMetadata"));
    int line = 2;
    cJSON_ArrayForEach (cell, cells) {
        g_autoptr(GString) source = jupyter_source(cell);
        bool code = json_is(cell, "cell_type", "code");
        line += !code;
        add_cell(notebook, code ? NULL : "md", source->str, line);
        for (const char *at = source->str; *at; at++)
            line += *at == '\n';
        line += 4; // its last line, and the separator between two blank ones
    }
    return true;
}

static char *digest_cells(const GPtrArray *cells)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    FOR_EACH (const NotebookCell, cell, cells) {
        g_checksum_update(sum, (const guchar *)cell->magic, (gssize)strlen(cell->magic) + 1);
        g_checksum_update(sum, (const guchar *)cell->text, (gssize)strlen(cell->text) + 1);
    }
    return g_strdup(g_checksum_get_string(sum));
}

static char *digest_with_environment(const Notebook *notebook)
{
    g_autofree char *environment = environment_describe(&notebook->environment);
    if (!*environment)
        return g_strdup(notebook->cells_digest);
    g_autofree char *both = g_strconcat(notebook->cells_digest, environment, NULL);
    return text_digest(both);
}

static void cell_free(void *data)
{
    NotebookCell *cell = data;
    g_free(cell->magic);
    g_free(cell->text);
    g_free(cell);
}

static Notebook *parse(GBytes *content, bool block_is_code, GError **error)
{
    gsize size = 0;
    const char *bytes = g_bytes_get_data(content, &size);
    g_autofree char *copy = g_strndup(size ? bytes : "", size);
    if (strlen(copy) < size)
        return fail_null(error, ERROR_USAGE, "the notebook holds NUL bytes, as UTF-16 text does. Save it as UTF-8");
    char *text = copy + (g_str_has_prefix(copy, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);

    g_autoptr(Notebook) notebook = g_rc_box_new0(Notebook);
    notebook->cells = g_ptr_array_new_with_free_func(cell_free);
    notebook->environment = environment_new();
    while (notebook->language < G_N_ELEMENTS(languages) && !has_header(content, notebook->language))
        notebook->language++;
    if (notebook->language < G_N_ELEMENTS(languages))
        read_source(notebook, text, block_is_code);
    else if (text[strspn(text, " \t\r\n")] != '{')
        return fail_null(error, ERROR_USAGE, "not a notebook: its first line must be '# Databricks notebook source'");
    else if (!read_jupyter(notebook, text, error))
        return NULL;
    notebook->cells_digest = digest_cells(notebook->cells);
    notebook->digest = digest_with_environment(notebook);
    return g_steal_pointer(&notebook);
}

Notebook *notebook_parse(GBytes *content, GError **error)
{
    return parse(content, false, error);
}

char *notebook_digest_with_block(GBytes *content)
{
    g_autoptr(Notebook) notebook = parse(content, true, NULL);
    return notebook ? g_strdup(notebook->cells_digest) : NULL;
}

Notebook *notebook_ref(Notebook *notebook)
{
    return g_rc_box_acquire(notebook);
}

static void notebook_clear(void *data)
{
    Notebook *notebook = data;
    g_ptr_array_unref(notebook->cells);
    environment_clear(&notebook->environment);
    g_free(notebook->cells_digest);
    g_free(notebook->digest);
}

void notebook_unref(Notebook *notebook)
{
    g_rc_box_release_full(notebook, notebook_clear);
}
