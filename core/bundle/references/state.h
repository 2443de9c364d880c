// What `bundle deploy` made, read from the state that it keeps in the workspace. For this folder only.
#pragma once

#include "bundle/references/resolver.h"

// The value of ${resources.GROUP.KEY.FIELD...}; `parts` starts at the group.
const YamlNode *state_value(Resolver *resolver, char **parts, const char *reference, const YamlNode *at,
                            GError **error);
