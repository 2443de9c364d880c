// Where we keep what a target's jobs need, worked out without resolving any job.
#pragma once

#include "bundle/bundle.h"

typedef struct {
    char *bundle_name;
    const char *target; // borrowed from the bundle
    char *root_path;    // as in DeclaredJob
} OurPlace;

// A target must have been selected.
bool our_place_find(const Bundle *bundle, Api *api, OurPlace *place, GError **error);
void our_place_clear(OurPlace *place);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(OurPlace, our_place_clear)
