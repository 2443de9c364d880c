// Looks through a folder that is not a project yet, for where its notebooks are.
#pragma once

#include <glib.h>
#include <stdbool.h>

// Paths are relative to the folder that was looked through.
typedef struct {
    char *folder;     // the one that holds the notebooks, "." for the top; NULL if there are none
    guint notebooks;  // in that folder
    bool needs_rest;  // they could need a file outside it, so that everything has to be deployed
    char *script;     // a .py or .sql file that is no notebook, if there is one
    GPtrArray *tools; // char *: folders of installed packages, which were not looked into
    GPtrArray *unfit; // char *: what lies outside the notebooks' folder, and would stop a deploy
} Discovery;

Discovery discover_notebooks(const char *root);
void discovery_clear(Discovery *found);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Discovery, discovery_clear)
