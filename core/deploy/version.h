// Tells one content of a notebook or file from another, even though a workspace reformats what is uploaded to it.
#pragma once

#include "project/assemble.h"

#include <stdio.h>

// Half of a SHA-256.
#define HASH_DIGITS 32

// Empty where there is none.
typedef struct {
    char hex[HASH_DIGITS + 1];
} Hash;

typedef struct {
    Format format;
    Hash digest;      // of the bytes that are uploaded: it decides whether to upload again
    Hash fingerprint; // of what survives a stay in the workspace: it decides whether someone has edited it
} Version;

// Whether it stands for some content. One that is all zero does not.
bool version_exists(const Version *version);
// False if either is empty.
bool hash_equal(const Hash *a, const Hash *b);
// Reads the item's content, and passes it on to `sink` unless that is NULL.
bool version_of_item(const Assembly *assembly, const Item *item, Sink sink, void *data, Version *version,
                     GError **error);
// Of a download in that format. `language` is the notebook's, as the API spells it.
Hash fingerprint_of_download(FILE *file, Format format, const char *language);
