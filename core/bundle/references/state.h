// What `bundle deploy` made, read from the state that it keeps in the workspace. For core/bundle only.
#pragma once

#include "bundle/references/resolver.h"

// The resources that the later of the two engines' states has, for `Resolver.deployed`. Either may be NULL.
cJSON *state_resources(const cJSON *direct, const cJSON *terraform);
// The value of ${resources.GROUP.KEY.FIELD...}; `parts` starts at the group.
const YamlNode *state_value(Resolver *resolver, char **parts, const char *reference, const YamlNode *at,
                            GError **error);
// As declared_job_deployed().
bool state_find_job(Resolver *resolver, const char *key, cJSON **deployed, GError **error);
