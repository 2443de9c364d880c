// Where what is deployed came from: {by, at, commit, dirty, unfinished}, each only if it is known or true.
#pragma once

#include "base/json.h"
#include "base/user.h"

// The commit of the checkout that holds `folder`, and whether that has uncommitted changes.
cJSON *origin_of_checkout(const char *folder);
// Only the members that we know, fit to be printed; NULL if there are none.
cJSON *origin_parse(const cJSON *json);
// Whether they are of the same code, whoever deployed it and when. Either may be NULL.
bool origin_is_same_code(const cJSON *a, const cJSON *b);
// "2027-01-02T09:30:00Z by ci@example.com, from commit 5f3a9c01d2 with uncommitted changes"
char *origin_describe(const cJSON *origin);
// Says that as a note, unless it is NULL.
void origin_tell(User *user, const cJSON *origin);
