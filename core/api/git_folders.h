// The workspace's Git folders, which are people's own checkouts.
#pragma once

#include "api/api.h"

// Sets *found to the path of the Git folder that `path` is or would lie in, or to NULL. The path need not exist.
bool git_folder_around(Api *api, const char *path, char **found, GError **error);
