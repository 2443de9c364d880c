// The local sources as they are deployed: excludes, transforms and patches applied.
#pragma once

#include "notebook/sources.h"
#include "settings/settings.h"

typedef struct {
    char *name; // below the workspace folder; a notebook's has no extension
    char *path; // the local file, absolute
    Format format;
    Language language;
} Item;

typedef struct Assembly Assembly;

// Finds and checks the sources. Contents are read only on demand, so memory does not grow with their size.
Assembly *assembly_new(const Settings *settings, GError **error);
void assembly_free(Assembly *assembly);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Assembly, assembly_free)

const GPtrArray *assembly_items(const Assembly *assembly); // Item
const Item *assembly_find(const Assembly *assembly, const char *name);
GBytes *assembly_content(const Assembly *assembly, const Item *item, GError **error);
// The assembly to plan from, which must outlive the result. `root` may be NULL.
Sources *assembly_sources(Assembly *assembly, const char *root, GError **error);
