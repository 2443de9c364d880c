// A folder of notebooks to plan from, wherever it is: in a workspace or on disk.
#pragma once

#include "base/clock.h"
#include "notebook/notebook.h"

#define LARGEST_FILE_TO_READ (1024L * 1024)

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

    // The rest is for a folder in a workspace, where anyone may save a notebook at any time.
    Millis files_saved_at; // when a plain file was last saved, by the workspace's clock; NEVER if we can't tell
    // The same for a notebook. It is 0 if that is not known, and NEVER if a deploy is about to change the notebook.
    Millis (*saved_at)(const Sources *sources, const char *name);
    // A text that changes whenever the notebook is saved, as of when it was read; NULL if that is not known.
    char *(*stamp)(const Sources *sources, const char *name);
    GHashTable *listing; // Object, by its name in a deploy; NULL unless the whole folder was listed
    Millis listed_at;
    // NULL unless only the selected layers were listed. It brings in the other names and plain files.
    bool (*list_rest)(Sources *sources, GError **error);

    // The folder that is deployed, if `pipeline_folder` puts `root` below it; else NULL. `files` covers all of it.
    char *top;

    GPtrArray *plain_files; // char *: by their names in a deploy, in no order; NULL if they were not listed
    // Reads some of those all at once, into `found` (owned name to GBytes). One that is too large, or that we may not
    // read, is simply not found.
    bool (*read_files)(Sources *sources, const GPtrArray *names, GHashTable *found, GError **error);
};

// Sets `root` and `top`, which the sources then own. Either argument may be NULL.
void sources_place(Sources *sources, const char *workspace_folder, const char *pipeline_folder);
// The folder that is deployed: `top`, or else `root`.
const char *sources_top(const Sources *sources);
// A deploy names things relative to that folder, and a plan relative to `root`. Each of these gives the other's name,
// which is an absolute path for what lies outside its folder.
char *sources_name_in_plan(const Sources *sources, const char *name_in_deploy);
char *sources_name_in_deploy(const Sources *sources, const char *name_in_plan);

static inline void sources_free(Sources *sources)
{
    if (sources)
        sources->free(sources);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Sources, sources_free)
