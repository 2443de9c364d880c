// The record, kept in the workspace, of what was deployed there and by which project.
#pragma once

#include "api/api.h"
#include "base/json.h"
#include "deploy/version.h"

// Below the workspace folder. Nothing in a folder that starts with a dot is ever run.
#define STATE_FOLDER ".deploy"
#define RECORD_FOLDER STATE_FOLDER "/runs"
#define MANIFEST_FILE "manifest.json"
#define MANIFEST_NAME STATE_FOLDER "/" MANIFEST_FILE

// An object's id, modification time and size. It is empty if the workspace gave no time, and then proves nothing.
typedef struct {
    char text[64];
} Stamp;

typedef struct {
    Version deployed;
    Stamp stamp;     // the object had it while its content was seen to be `deployed`
    Version pending; // what a deploy was about to upload
} Record;

typedef struct {
    char *project, *environment; // NULL in a new manifest
    char *writer;                // the id of the deploy that wrote it
    GHashTable *records;         // Record, by name; both owned
    cJSON *origin;               // as origin.h describes it; may be NULL
} Manifest;

Manifest *manifest_new(const char *project, const char *environment, const char *writer);
void manifest_free(Manifest *manifest);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Manifest, manifest_free)

// Ignores a record that names no version.
void manifest_add(Manifest *manifest, const char *name, const Record *record);
// A damaged manifest is ERROR_NOT_FOUND, being as good as none. A newer format is ERROR_REFUSED. Records of hidden
// names count only if the folder `has_hidden_files`.
Manifest *manifest_parse(GBytes *content, bool has_hidden_files, GError **error);
char *manifest_print(const Manifest *manifest);
// Whoever wrote them, and when.
bool manifest_equal(const Manifest *a, const Manifest *b);

// Asks for the manifest of a workspace folder. Its origin is only for the reader, so it is not waited for long.
Call *manifest_start_origin(Api *api, const char *folder);
// NULL if there is none, or it could not be read. *environment is the one that deployed, or likewise NULL.
cJSON *manifest_finish_origin(Call *call, char **environment);
