// What a declared job needs in our folder beside its files: its built libraries, and access for its `run_as`.
#pragma once

#include "bundle/job.h"

// They are no part of the manifest, since the bundle's other jobs have libraries of their own there.
bool job_folder_upload_libraries(Api *api, const DeclaredJob *job, GError **error);
// Does nothing unless the job runs as someone else.
bool job_folder_share(Api *api, const DeclaredJob *job, GError **error);
