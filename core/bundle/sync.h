// Which local files a bundle deploys. For this folder only; the list itself is declared_job_files() in job.h.
#pragma once

#include "bundle/references/resolver.h"

// The bundle's root, or the folder above it that holds all of `sync.paths`.
char *sync_find_root(Resolver *resolver, GError **error);
