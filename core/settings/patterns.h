// What users type for some notebooks: a name, a folder above it, or a glob.
#pragma once

#include <glib.h>
#include <stdbool.h>

// A source extension, backslashes and other letter case make no difference.
bool notebook_matches(const char *pattern, const char *name);

// Patterns with a value each, indexed so that a pattern for each of many notebooks does not compare them all with all.
typedef struct Patterns Patterns;
Patterns *patterns_new(void);
void patterns_free(Patterns *patterns);
// Borrows both.
void patterns_add(Patterns *patterns, const char *pattern, void *value);
// The values of those that match, strongest first: the later one, unless it is wider and would hide the earlier one.
GPtrArray *patterns_matching(const Patterns *patterns, const char *name);
