// Removes our folder for a target's jobs, and tells beforehand what would be lost with it.
#pragma once

#include "bundle/our_folder.h"

// Sets *exists. Without `force`, it is ERROR_REFUSED if the folder holds anything that the next run would not put back:
// an edit, something that we did not deploy, or a copy that a forced deploy has saved. It writes nothing.
bool removal_check(Api *api, const OurFolder *ours, bool force, bool *exists, GError **error);
bool removal_apply(Api *api, const OurFolder *ours, GError **error);
