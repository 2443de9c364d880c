#include "base/text.h"

#include "base/each.h"

#include <string.h>

// A word of this length may be mistyped by one edit, and a word of that length by two.
#define ONE_EDIT_FROM 3
#define TWO_EDITS_FROM 8
#define MOST_EDITS 2

void text_assign(char **slot, const char *text)
{
    char *copy = g_strdup(text);
    g_free(*slot);
    *slot = copy;
}

bool text_in(const char *word, const char *words)
{
    size_t length = word ? strlen(word) : 0;
    for (const char *at = words; length && *at; at += strspn(at, " ")) {
        size_t span = strcspn(at, " ");
        if (span == length && memcmp(at, word, length) == 0)
            return true;
        at += span;
    }
    return false;
}

int text_compare_elements(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

// A folder's contents stay together, so the separator sorts before every other character.
static int weight(char c)
{
    return c == '/' ? 1 : 2 * (guchar)g_ascii_tolower(c);
}

int text_compare_naturally(const char *a, const char *b)
{
    const char *x = a, *y = b;
    while (*x || *y) {
        size_t x_length = 1, y_length = 1;
        int order = weight(*x) - weight(*y);
        if (g_ascii_isdigit(*x) && g_ascii_isdigit(*y)) {
            x += strspn(x, "0");
            y += strspn(y, "0");
            x_length = strspn(x, "0123456789");
            y_length = strspn(y, "0123456789");
            order = x_length == y_length ? strncmp(x, y, x_length) : (int)x_length - (int)y_length;
        }
        if (order)
            return order;
        x += x_length;
        y += y_length;
    }
    return strcmp(a, b);
}

// Whether `edits` insertions, deletions, changes or swaps turn one into the other.
static bool within(const char *a, const char *b, int edits)
{
    while (*a && g_ascii_tolower(*a) == g_ascii_tolower(*b)) {
        a++;
        b++;
    }
    if (!*a || !*b)
        return strlen(a) + strlen(b) <= (size_t)edits;
    if (edits == 0)
        return false;
    edits--;
    bool swapped = a[0] == b[1] && a[1] == b[0];
    return within(a + 1, b + 1, edits) || within(a + 1, b, edits) || within(a, b + 1, edits) ||
           (swapped && within(a + 2, b + 2, edits));
}

static int edits_allowed(const char *wanted)
{
    size_t length = strlen(wanted);
    if (length >= TWO_EDITS_FROM)
        return MOST_EDITS;
    return length >= ONE_EDIT_FROM ? 1 : 0;
}

bool text_nearly(const char *typed, const char *wanted)
{
    return within(typed, wanted, edits_allowed(wanted));
}

const char *text_closest(const char *typed, const GPtrArray *candidates)
{
    for (int edits = 0; edits <= MOST_EDITS; edits++)
        FOR_EACH (const char, candidate, candidates)
            if (edits <= edits_allowed(candidate) && within(typed, candidate, edits))
                return candidate;
    return NULL;
}

char *text_suggestion(const char *typed, const GPtrArray *candidates)
{
    const char *closest = text_closest(typed, candidates);
    return closest ? g_strdup_printf(" Did you mean '%s'?", closest) : g_strdup("");
}

char *text_join(const GPtrArray *strings, const char *separator, guint most)
{
    GString *joined = g_string_new(NULL);
    for (guint i = 0; i < MIN(strings->len, most); i++)
        g_string_append_printf(joined, "%s%s", i ? separator : "", (char *)strings->pdata[i]);
    if (strings->len > most)
        g_string_append_printf(joined, "%s... and %u more", separator, strings->len - most);
    return g_string_free(joined, false);
}

GStrv text_lines(const char *text)
{
    g_autofree char *trimmed = g_strchomp(g_strdup(text ? text : ""));
    return g_strsplit_set(trimmed, "\n", -1);
}

char *text_printable(const char *text)
{
    char *valid = g_utf8_make_valid(text, -1);
    char *out = valid;
    for (const char *at = valid, *next; *at; at = next) {
        gunichar c = g_utf8_get_char(at);
        next = g_utf8_next_char(at);
        if (c == '\033' && *next == '[') { // traces come coloured: drop the whole sequence, not just its first byte
            next += 1 + strspn(next + 1, "0123456789;?");
            if (g_ascii_isalpha(*next))
                next++;
        } else if (c == '\033' && g_str_has_prefix(next, "]8;")) { // likewise for a link around a file's name
            next += strcspn(next, "\a\033\n");
            if (g_str_has_prefix(next, "\033\\"))
                next += 2;
        } else if (c == '\n' || c == '\t' || !g_unichar_iscntrl(c)) {
            memmove(out, at, (size_t)(next - at));
            out += next - at;
        }
    }
    *out = '\0';
    return valid;
}

char *text_one_line(const char *text, glong most)
{
    g_autofree char *line = g_strstrip(g_strdelimit(text_printable(text), "\n\t", ' '));
    if (g_utf8_strlen(line, -1) <= most)
        return g_steal_pointer(&line);
    *g_utf8_offset_to_pointer(line, MAX(most - 1, 0)) = '\0';
    return g_strconcat(line, "…", NULL);
}

char *text_for_shell(const char *text)
{
    bool is_plain = *text && !text[strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_./=+:,@")];
    return is_plain ? g_strdup(text) : g_shell_quote(text);
}

char *text_digest(const char *text)
{
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
}
