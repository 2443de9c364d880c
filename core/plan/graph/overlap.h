// When two accesses may mean the same table or path. One table has many spellings and a folder covers its files, so
// accesses are not compared in pairs. Instead each is filed under some keys, and looks for the others under some more.
#pragma once

#include "scan/scan.h"

// Two accesses overlap exactly when one is filed under a key that the other looks up.
typedef struct {
    GPtrArray *filed_under, *looks_up; // char *
} OverlapKeys;

void keys_clear(OverlapKeys *keys);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OverlapKeys, keys_clear)

// The keys of a table or a path.
OverlapKeys keys_of_access(const Access *access);

// These are for other things that notebooks share, such as schemas. Things of different `kind` never overlap.

// A NULL qualifier is unknown, and overlaps any.
OverlapKeys keys_of_name(const char *kind, const char *catalog, const char *schema, const char *name);
// Keeps keys of keys_of_name() from looking up what has an unknown catalog.
void keys_ignore_unknown_catalog(OverlapKeys *keys);
// A path, as path_tidy() gives it, overlaps those above and below it.
OverlapKeys keys_of_path(const char *kind, const char *path);
// The one of its keys that is for this very path.
char *key_of_exact_path(const char *kind, const char *path);
// Overlaps what has the same name and is of the `other_kind`.
OverlapKeys keys_across(const char *kind, const char *other_kind, const char *name);

// One spelling for the ways to write a path: lower case, and without a URL's scheme or an Azure endpoint.
char *path_tidy(const char *path);
// Whether two catalogs, or two schemas, may be the same. NULL is unknown.
bool qualifiers_overlap(const char *a, const char *b);
