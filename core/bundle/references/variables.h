// Where a bundle's variables get their values. For core/bundle only.
#pragma once

#include "bundle/references/resolver.h"

// Takes in --var and the target's file of overrides. Naming a variable that is not declared is an error.
bool variables_load(Bundle *bundle, const cJSON *typed, GError **error);
// The value from --var, BUNDLE_VAR_NAME, a lookup, the file of overrides, the target or the declaration, whichever is
// the first to have one. Unless it was looked up, it may hold further references.
const YamlNode *variable_value(Resolver *resolver, const char *name, const YamlNode *at, bool *is_looked_up,
                               GError **error);
