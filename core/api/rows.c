// cJSON needs the whole document in memory, several times over, and cannot keep a NUL in a string.
#include "api/rows.h"

#include "base/error.h"

#include <string.h>

// Skips white space.
static int next_symbol(FILE *file)
{
    int c;
    do
        c = getc_unlocked(file);
    while (c == ' ' || c == '\n' || c == '\r' || c == '\t');
    return c;
}

// Consumes the next symbol if it is this one.
static bool take(FILE *file, int symbol)
{
    int c = next_symbol(file);
    if (c != symbol)
        ungetc(c, file);
    return c == symbol;
}

static bool take_word(FILE *file, const char *word)
{
    while (*word && getc_unlocked(file) == *word)
        word++;
    return !*word;
}

static bool read_hex(FILE *file, gunichar *unit)
{
    *unit = 0;
    for (int i = 0; i < 4; i++) {
        int digit = g_ascii_xdigit_value((char)getc_unlocked(file));
        if (digit < 0)
            return false;
        *unit = *unit * 16 + (gunichar)digit;
    }
    return true;
}

// What follows "\u": one UTF-16 unit, or a surrogate pair.
static bool read_unicode(FILE *file, GString *text)
{
    gunichar c, low;
    if (!read_hex(file, &c))
        return false;
    if ((c & 0xFC00) == 0xD800) {
        if (!take_word(file, "\\u") || !read_hex(file, &low) || (low & 0xFC00) != 0xDC00)
            return false;
        c = 0x10000 + ((c & 0x3FF) << 10) + (low & 0x3FF);
    }
    g_string_append_unichar(text, c);
    return g_unichar_validate(c);
}

static bool read_escape(FILE *file, GString *text)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    int c = getc_unlocked(file);
    const char *letter = c > 0 ? strchr(letters, c) : NULL;
    if (letter)
        g_string_append_c(text, meanings[letter - letters]);
    return letter || (c == 'u' && read_unicode(file, text));
}

// What follows the opening quote.
static bool read_string(FILE *file, GString *text)
{
    for (int c; (c = getc_unlocked(file)) != '"';) {
        if (c == EOF || (c == '\\' && !read_escape(file, text)))
            return false;
        if (c != '\\')
            g_string_append_c(text, (char)c);
    }
    return true;
}

static bool read_cell(FILE *file, GString *text, SqlCell *cell)
{
    *cell = (SqlCell){0};
    if (!take(file, '"'))
        return take_word(file, "null");
    if (!read_string(file, g_string_truncate(text, 0)))
        return false;
    *cell = (SqlCell){text->str, text->len};
    return true;
}

static bool read_row(FILE *file, GPtrArray *texts, SqlCell *cells)
{
    if (!take(file, '['))
        return false;
    for (guint i = 0; i < texts->len; i++)
        if ((i > 0 && !take(file, ',')) || !read_cell(file, texts->pdata[i], &cells[i]))
            return false;
    return take(file, ']');
}

static void free_text(void *text)
{
    g_string_free(text, true);
}

bool rows_read(FILE *file, guint columns, RowHandler handle, void *data, GError **error)
{
    g_autofree SqlCell *cells = g_new(SqlCell, columns);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(free_text);
    while (texts->len < columns)
        g_ptr_array_add(texts, g_string_new(NULL));
    bool whole = take(file, '[');
    for (bool first = true; whole && !take(file, ']'); first = false) {
        whole = (first || take(file, ',')) && read_row(file, texts, cells);
        if (whole && !handle(cells, data, error))
            return false;
    }
    return (whole && next_symbol(file) == EOF) ||
           fail(error, ERROR_FAILED, "the rows are cut off or malformed at byte %ld", ftell(file));
}
