// The Jobs API's fields, written where they would be dropped without a word. For this folder only.
#pragma once

#include "settings/tree.h"

// Fails if the member is such a field, and `parent` is not one of the settings that pass it on.
bool check_api_field_place(const YamlNode *member, const char *parent, GError **error);
