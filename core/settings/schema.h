// Which keys the files may hold, and in what shape. Other tools' keys pass; slips for ours, which would be ignored,
// fail.
#pragma once

#include "settings/tree.h"

// Each takes the file's root, which may be NULL.
bool schema_check_project(const YamlNode *root, GError **error);
bool schema_check_overlay(const YamlNode *root, GError **error);
bool schema_check_credentials(const YamlNode *root, GError **error);

// The name of each `databricks` setting in turn; NULL just past the last.
const char *schema_setting(guint index);
