// Where a project lies in its git repository.
#pragma once

#include "settings/settings.h"

// The sources' folder, relative to the top of the checkout or, outside one, to the project. It is "" for the top
// itself.
char *sources_in_repository(const Settings *settings, GError **error);
