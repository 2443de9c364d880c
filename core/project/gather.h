// Walks a local folder for the files that are to be deployed.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct {
    const char *project, *folder;
    const GPtrArray *exclude, *include; // globs; either may be NULL
    GHashTable *files;                  // gets them, owned: relative path to absolute path
    // Gets the relative paths of the files and folders that stay here because they are ignored. If it is NULL, git is
    // not asked, and only installed packages stay.
    GHashTable *ignored;
} Gathering;

// Hidden files are left out whatever `include` says, and so are the project's credentials, state, log and patches.
bool gather_files(const Gathering *gathering, GError **error);
