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

// What survives a stay in the workspace: it decides whether someone has edited the content.
typedef struct {
    Hash content;     // of a notebook's cells and their titles, or of a file
    Hash environment; // of a notebook's dependencies and hardware; empty for the default
    char environment_version[16];
} Fingerprint;

typedef struct {
    Format format;
    Hash digest; // of the bytes that are uploaded: it decides whether to upload again
    Fingerprint fingerprint;
    bool holds_secret; // that a transform has put there
    // These two are not in the manifest.
    gint64 size;
    Hash content_with_block; // `content` as older manifests have it, if a script block makes that different
} Version;

// Whether it stands for some content. One that is all zero does not.
bool version_exists(const Version *version);
// False if either is empty.
bool hash_equal(const Hash *a, const Hash *b);
// Whether `live`, as it was read from the workspace, is `version` without an edit.
bool version_matches(const Version *live, const Version *version);
// Reads the item's content, and passes it on to `sink` unless that is NULL.
bool version_of_item(const Assembly *assembly, const Item *item, Sink sink, void *data, Version *version,
                     GError **error);
// Of the download of the object `name`, to compare with versions of that format. `language` is as the API spells it.
Version version_of_download(FILE *file, const char *name, Format format, const char *language);
