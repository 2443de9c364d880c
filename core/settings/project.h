// Finds a project and loads its files. This is the inside of Settings, for this folder only.
#pragma once

#include "settings/settings.h"
#include "settings/tree.h"

#define BLOCK_COUNT 3
#define USUAL_SOURCES "src/notebooks"

struct Settings {
    char *root, *name, *overlay_path;
    Tree *project, *overlay;
    const Node *environment;
    // The `databricks` blocks of the overlay, the environment and the project, strongest first. Any may be NULL.
    const Node *blocks[BLOCK_COUNT];
    GHashTable *entries_index; // of the `notebooks` setting
};

// The setting in the strongest block that has it, or NULL.
const Node *settings_node(const Settings *settings, const char *key);
// Reads a file that need not exist, leaving *tree NULL. One saved under nearly that name is an error.
bool project_read_optional(const char *root, const char *file, Tree **tree, GError **error);
// The positions (a GArray of guint) of the entries of the `notebooks` setting, which may be NULL, by how they begin.
GHashTable *notebook_entries_index(const Node *entries);
