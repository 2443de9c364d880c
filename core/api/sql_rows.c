// cJSON needs the whole document in memory, several times over, and cannot keep a NUL in a string.
#include "api/sql_rows.h"

#include "base/error.h"

#include <string.h>

// UTF-16 writes a character from FIRST_PAIRED on as two units, a high and a low one, with ten of its bits in each.
#define FIRST_PAIRED 0x10000
#define HIGH_SURROGATE 0xD800
#define LOW_SURROGATE 0xDC00
#define SURROGATE_BITS 10
#define SURROGATE_MASK ((1U << SURROGATE_BITS) - 1)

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
    if ((c & ~SURROGATE_MASK) == HIGH_SURROGATE) {
        if (!take_word(file, "\\u") || !read_hex(file, &low))
            return false;
        if ((low & ~SURROGATE_MASK) != LOW_SURROGATE)
            return false;
        c = FIRST_PAIRED + ((c & SURROGATE_MASK) << SURROGATE_BITS) + (low & SURROGATE_MASK);
    }
    g_string_append_unichar(text, c);
    return g_unichar_validate(c);
}

static bool read_escape(FILE *file, GString *text)
{
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    int c = getc_unlocked(file);
    if (c == 'u')
        return read_unicode(file, text);
    const char *letter = c > 0 ? strchr(letters, c) : NULL;
    if (!letter)
        return false;
    g_string_append_c(text, meanings[letter - letters]);
    return true;
}

// What follows the opening quote.
static bool read_string(FILE *file, GString *text)
{
    for (int c = getc_unlocked(file); c != '"'; c = getc_unlocked(file)) {
        if (c == EOF)
            return false;
        if (c != '\\')
            g_string_append_c(text, (char)c);
        else if (!read_escape(file, text))
            return false;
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
    for (guint i = 0; i < texts->len; i++) {
        if (i > 0 && !take(file, ','))
            return false;
        if (!read_cell(file, texts->pdata[i], &cells[i]))
            return false;
    }
    return take(file, ']');
}

static void free_text(void *text)
{
    g_string_free(text, true);
}

static bool fail_malformed(FILE *file, GError **error)
{
    return fail(error, ERROR_FAILED, "the rows are cut off or malformed at byte %ld", ftell(file));
}

bool rows_read(FILE *file, guint columns, RowHandler handle, void *data, GError **error)
{
    g_autofree SqlCell *cells = g_new(SqlCell, columns);
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(free_text);
    while (texts->len < columns)
        g_ptr_array_add(texts, g_string_new(NULL));
    if (!take(file, '['))
        return fail_malformed(file, error);
    for (bool first = true; !take(file, ']'); first = false) {
        if (!first && !take(file, ','))
            return fail_malformed(file, error);
        if (!read_row(file, texts, cells))
            return fail_malformed(file, error);
        if (!handle(cells, data, error))
            return false;
    }
    if (next_symbol(file) != EOF)
        return fail_malformed(file, error);
    return true;
}
