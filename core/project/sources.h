// A folder of notebooks to plan from, wherever it is: in a workspace or on disk.
#pragma once

#include "notebook/notebook.h"

// A notebook's name is its path below `root`, or its absolute path if it lies elsewhere.
typedef struct Sources Sources;
struct Sources {
    char *root;       // the workspace folder, absolute; NULL if there is none
    GPtrArray *names; // char *: the notebooks, in no order
    char *files;      // a digest that changes when a plain file does; NULL if the files were not listed
    // Reads notebooks all at once, listed or not, into `found` (owned name to a Notebook reference). Those that don't
    // exist are simply not found.
    bool (*read)(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error);
    void (*free)(Sources *sources);
};

static inline void sources_free(Sources *sources)
{
    if (sources)
        sources->free(sources);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)
