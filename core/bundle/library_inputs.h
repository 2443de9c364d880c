// What a job's local libraries are made from, as far as that is not among the files to sync.
#pragma once

#include "bundle/job.h"

// A digest of the sources of the artifacts that it builds, and of the wheels and JARs that it takes as they are.
// `synced` is the set of the absolute paths to leave out. Ask before the build. NULL if there are no such files.
char *library_inputs_digest(const DeclaredJob *job, GHashTable *synced);
