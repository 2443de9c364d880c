// The notebooks in a workspace folder, with their sources cached on disk by modification time.
#pragma once

#include "api/api.h"
#include "plan/plan.h"

typedef struct {
    const char *root;    // NULL if every notebook is named by its absolute path
    const char *project; // where the cache is; may be NULL
    bool read_only;      // use the cache, but don't add to it
    bool deploying;      // all of the folder is wanted, and it need not exist yet
    bool hurried;        // the run can do without the sources, so they are not waited for long
} WorkspaceFolder;

// Lists as much as the selection needs.
Sources *workspace_sources_new(Api *api, const WorkspaceFolder *folder, const Selection *selection, GError **error);
// Lists the folder again, after a deploy, for Sources.files.
bool workspace_sources_relist(Sources *sources, GError **error);
