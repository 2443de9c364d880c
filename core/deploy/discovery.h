// Looks through a folder that is not a project yet, for where its notebooks are.
#pragma once

#include <glib.h>

typedef struct {
    char *sources;    // the folder that holds the notebooks, relative, "." for the top; NULL if there are none
    guint notebooks;  // in that folder
    char *script;     // a .py or .sql file that is no notebook, if there is one
    GPtrArray *tools; // char *: folders of installed packages, relative, which were not looked into
} Discovery;

Discovery discover_notebooks(const char *root);
void discovery_clear(Discovery *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Discovery, discovery_clear)
