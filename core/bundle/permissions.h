// Who may do what with a declared job. For this folder only.
#pragma once

#include "bundle/job.h"

// Moves the job's permissions from job->settings to job->permissions, and adds the bundle's.
bool permissions_gather(DeclaredJob *job, GError **error);
