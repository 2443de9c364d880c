// The patterns in the settings, checked against the project.
#pragma once

#include "plan/select/names.h"
#include "settings/settings.h"

// The settings may hold a path as it was copied from the workspace. This takes the root off each such pattern.
void rules_make_relative(const Rules *rules, const char *root);
// Fails if `notebooks` or `skip` has the id of one step of a for_each, since they would pass over it.
bool rules_check_patterns(const Rules *rules, const ProjectNames *project, GError **error);
// Adds a warning (char *) for each pattern of `notebooks` and `skip` that matches nothing. That is no error, since one
// environment may lack notebooks that another has.
void rules_warn_of_unused(const Rules *rules, const ProjectNames *project, GPtrArray *warnings);
