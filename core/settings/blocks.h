// The inside of Settings, for this folder only: the files, and their `databricks` blocks.
#pragma once

#include "settings/tree.h"

#define BLOCK_COUNT 3
#define DEFAULT_SOURCES "src/notebooks"

struct Settings {
    char *root, *name, *overlay_path;
    const char *target; // a bundle's, which serves as the environment's name if the project has none such
    Tree *project, *overlay;
    const YamlNode *environment;
    // Of the overlay, the environment and the project, strongest first. Any may be NULL.
    const YamlNode *blocks[BLOCK_COUNT];
    struct Patterns *entries;  // the members of the `notebooks` setting
    bool is_local;             // --local was given
    bool has_for_each;         // whether any of them has that key
    const YamlNode *workspace; // a bundle's `host` and `profile`, which are stronger still; usually NULL
};

// The setting in the strongest block that has it, or NULL.
const YamlNode *settings_node(const struct Settings *settings, const char *key);
