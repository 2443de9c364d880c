// A PCRE2 pattern that matches bytes at a given place, for the tokenizers.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct Pattern Pattern;

// Blanks and comments in `source` are ignored, and a dot matches a newline too.
Pattern *pattern_new(const char *source);
void pattern_free(Pattern *pattern);
// Matches at *at and moves it past the match. Gives the number of the last group that took part, and in *start where
// that group began; or 0 if the match failed for any reason.
int pattern_take(Pattern *pattern, const char **at, const char *end, const char **start);
