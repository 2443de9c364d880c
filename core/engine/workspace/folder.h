// The notebooks in a workspace folder, as Sources.
#pragma once

#include "api/api.h"
#include "plan/plan.h"

typedef struct {
    const char *top;             // workspace_path; NULL if every notebook is named by its absolute path
    const char *pipeline_folder; // may be NULL
    const Rules *rules;
    const Settings *settings; // of the project that has the cache and the local sources
    bool read_only;           // use the cache, but don't add to it
    bool deploying;           // all of the folder is wanted, and it need not exist yet
    bool hurried;             // the run can do without the sources, so they are not waited for long
} FolderOptions;

// Lists as much as the selection needs.
Sources *folder_open(Api *api, const FolderOptions *options, const Selection *selection, GError **error);
// The digest of one of its notebooks as it was read; NULL if it was not.
const char *folder_digest_of(const Sources *sources, const char *name);
// By their names in a deploy: what folder_digest_file() gave for the plain files that were read.
GHashTable *folder_file_digests(const Sources *sources);
char *folder_digest_file(GBytes *content);
