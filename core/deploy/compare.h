// Finds out how the workspace folder differs from the sources. It writes nothing.
#pragma once

#include "deploy/destination.h"
#include "deploy/entry.h"
#include "project/assemble.h"

typedef struct {
    Api *api;
    const char *project, *environment; // who is deploying
    char *root;                        // the workspace folder
    Assembly *assembly;
    GPtrArray *entries;  // DeployEntry, sorted by name
    GHashTable *by_name; // the same
    GHashTable *folders; // the names of those that the sources need
    GHashTable *objects; // Object, by name: what is in the folders that matter
    Manifest *manifest;  // as it was read; empty if it is missing or damaged
    bool manifest_damaged;
    bool is_bundle;   // as in Destination
    cJSON *origin;    // of the sources, as in origin.h, for the next manifest; may be NULL
    Millis listed_at; // when `objects` were listed, if that may serve again; else 0
} Comparison;

// An empty comparison. It borrows `project` and `environment`.
Comparison *comparison_new(const char *root, const char *project, const char *environment);
// A comparison that has read the project's sources, and not yet the workspace.
Comparison *comparison_of_sources(Api *api, const Settings *settings, GError **error);
// The same for other files. It takes the assembly.
Comparison *comparison_of_assembly(Api *api, Assembly *assembly, const Destination *destination, GError **error);
void comparison_free(Comparison *comparison);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Comparison, comparison_free)

// The entry of that name, which is made if need be.
DeployEntry *comparison_entry(Comparison *comparison, const char *name);
// Borrows the item, and gives its entry.
DeployEntry *comparison_add_source(Comparison *comparison, const Item *item);
// The source of that name, or NULL.
const Item *comparison_find_source(const Comparison *comparison, const char *name);

// Copies a listing of the whole folder (Object, by name). For a few seconds it takes the place of our own listings, as
// long as the manifest shows that nothing has been deployed since. Setting `listed_at` to 0 ends that.
void comparison_use_listing(Comparison *comparison, GHashTable *listing, Millis listed_at);
// Reads the workspace, and can be called again. Contents that have not changed are read only once. Its own
// listing of many folders serves again, as one that it was given does.
bool compare_with_workspace(Comparison *comparison, GError **error);
// Whether the manifest is that of another project or environment. Its records then count for nothing.
bool comparison_has_other_owner(const Comparison *comparison);
bool comparison_has_folder(const Comparison *comparison, const char *name);
// Whether the sources have a notebook or file where a folder above this name is.
bool comparison_is_displaced(const Comparison *comparison, const char *name);
// Whether the object has to go before the sources can take its place, since an upload cannot change its type.
bool comparison_is_in_the_way(const Comparison *comparison, const Object *object);
