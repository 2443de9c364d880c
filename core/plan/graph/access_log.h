// Who last wrote each thing and who has read it since, so that finding conflicts never compares all pairs.
#pragma once

#include "plan/candidate.h"

// One object has many spellings, and a folder covers its files, so an access is filed under several keys. Two accesses
// overlap exactly when the `own` keys of one meet the `rivals` of the other.
typedef struct {
    GPtrArray *own, *rivals; // char *
} Keys;

// A NULL qualifier is unknown, and overlaps any. Names of different `kind` never overlap.
Keys keys_of_name(const char *kind, const char *catalog, const char *schema, const char *name);
// A path, as path_tidy() gives it, overlaps those above and below it.
Keys keys_of_path(const char *kind, const char *path);
// Overlaps what has the same name and is of the `rival` kind.
Keys keys_across(const char *kind, const char *rival, const char *name);
void keys_clear(Keys *keys);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Keys, keys_clear)

// One spelling for the ways to write a path: lower case, and without a URL's scheme or an Azure endpoint.
char *path_tidy(const char *path);

typedef struct Ledger Ledger;
// It appends to `edges` (Edge). Vertices must come to it in running order.
Ledger *ledger_new(GArray *edges);
void ledger_free(Ledger *ledger);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Ledger, ledger_free)

// Makes the vertex follow the earlier accesses that conflict with its own, with a bond no stronger than `most`.
// A vertex whose needs are declared follows nothing.
void ledger_follow(Ledger *ledger, Vertex *vertex, const Keys *keys, bool writes, Bond most);
// Files the vertex's access for later ones to find.
void ledger_file(Ledger *ledger, Vertex *vertex, const Keys *keys, bool writes);
