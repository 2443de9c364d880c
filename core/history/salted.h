// The record in the workspace has parameters, and the digests that cover them, only as salted hashes. A journal that
// came from there keeps them so. They can still be compared with what a command is given.
#pragma once

#include "base/json.h"

// It is the same for all invocations of an environment in a workspace, so that those can be compared with each other.
char *salt_for(const char *host, const char *env);
// A digest that is salted already comes back as it is, and so does NULL.
char *salted_digest(const char *salt, const char *digest);
// Whether a digest on record, salted or not, is that one.
bool digest_matches(const char *recorded, const char *digest);
// Whether the two could match though a secret differs, since a salted digest says nothing about those.
bool digest_leaves_secret_open(const char *recorded, const char *digest);

// Replaces each string in an object of parameters by an object that holds its hash.
void salt_values(const char *salt, cJSON *values);
// Whether a parameter on record may have had that value. One that was a credential is null, and may have had any.
bool value_matches(const cJSON *recorded, const char *value);
