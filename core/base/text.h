// Small operations on the names and messages that users see.
#pragma once

#include <glib.h>
#include <stdbool.h>

#define streq(a, b) (g_strcmp0((a), (b)) == 0)
#define plural(count) ((count) == 1 ? "" : "s")

// Frees *slot and stores a copy of `text`, which may be NULL.
void text_assign(char **slot, const char *text);
// Whether `word` is one of the space-separated `words`.
bool text_in(const char *word, const char *words);
// For g_ptr_array_sort() on strings.
int text_compare_elements(const void *a, const void *b);
// "2_x" before "10_x", ignoring case. Only identical strings are equal.
int text_compare_naturally(const char *a, const char *b);
// Whether `typed` looks like a slip for `wanted`: other case, or an edit or two for its length.
bool text_nearly(const char *typed, const char *wanted);
// The candidate (char *) that `typed` is most likely a slip for, or NULL.
const char *text_closest(const char *typed, const GPtrArray *candidates);
// " Did you mean 'x'?", or "".
char *text_suggestion(const char *typed, const GPtrArray *candidates);
// Joins strings, with "... and 12 more" after `most` of them.
char *text_join(const GPtrArray *strings, const char *separator, guint most);
// The lines of a text, without their ends and without blank ones after the last. NULL has none.
GStrv text_lines(const char *text);
// Valid UTF-8 without escape sequences or control characters, except for newlines and tabs.
char *text_printable(const char *text);
// Printable, on one line, and cut with an ellipsis at `most` characters.
char *text_one_line(const char *text, glong most);
// As one word of a shell's command line: in quotes, unless it needs none.
char *text_for_shell(const char *text);
// The SHA-256 of the text, in hex.
char *text_digest(const char *text);
