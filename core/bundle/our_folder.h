// Where we keep what a target's jobs need, worked out without resolving any job.
#pragma once

#include "bundle/bundle.h"

typedef struct {
    char *bundle_name;
    const char *target; // borrowed from the bundle
    char *root_path;    // as in DeclaredJob
} OurFolder;

// A target must have been selected.
bool our_folder_find(const Bundle *bundle, Api *api, OurFolder *ours, GError **error);
void our_folder_clear(OurFolder *ours);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OurFolder, our_folder_clear)
