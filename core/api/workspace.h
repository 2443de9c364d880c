// Reading the workspace's tree of folders, notebooks and files.
#pragma once

#include "api/api.h"
#include "base/path.h"

typedef enum {
    OBJECT_NOTEBOOK,
    OBJECT_FILE,
    OBJECT_DOCUMENT, // what a workspace makes of certain files, such as the dashboard sales.lvdash.json
    OBJECT_FOLDER,
    OBJECT_OTHER,
} ObjectType;

typedef struct {
    char *name; // below the folder that was walked
    ObjectType type;
    char *language; // "PYTHON", ...; NULL unless it is a notebook
    gint64 id, modified_at, size;
} Object;

// From an entry of workspace/list, or the reply of workspace/get-status.
Object *object_new(const char *name, const cJSON *json);
Object *object_copy(const Object *object);
void object_free(Object *object);
// A text that changes whenever the object is saved; NULL without an object, or if the workspace gave no time.
char *object_stamp(const Object *object);
// Whether uploading a plain file can give such an object.
bool object_type_is_file(ObjectType type);
// A folder whose name does not start with a dot.
bool object_is_visible_folder(const Object *object);

// Asks what is at a path. The reply is for object_new(); if nothing is there, the call fails with ERROR_NOT_FOUND.
Call *workspace_start_status(Api *api, const char *path);
// The API's path for an object's content. `format` is as the API spells it, or NULL for its default. Unless the content
// is `direct`, it comes within JSON.
char *workspace_export_path(const char *path, const char *format, bool direct);

// The Objects in one folder, which is a name below `root`, or "". ERROR_USAGE if something else has that name.
Call *workspace_start_listing(Api *api, const char *root, const char *folder);
GPtrArray *workspace_finish_listing(Call *call, const char *root, const char *folder, GError **error);
// Every Object under `root`, by name, without looking into folders that start with a dot. ERROR_NOT_FOUND if there is
// no such folder.
GHashTable *workspace_walk(Api *api, const char *root, GError **error);

// A digest of the plain files among `objects` (Object, by name), which changes when one is saved. *saved_at is when
// that last happened, or NEVER if a file has no time, so that a save may not show.
char *workspace_digest_files(GHashTable *objects, Millis *saved_at);

// A walk that can do without some folders, the spare ones. It passes over those that we may not list.
typedef struct {
    bool (*is_needed)(const char *folder, const void *data);
    const void *data;
    // The spare folders in a folder are skipped if they would take the count past this. Unless it is G_MAXUINT, so is
    // one that fails or is slow.
    guint most_spare;
    bool has_skipped, was_denied; // are set
} PartialWalk;
GHashTable *workspace_walk_partly(Api *api, const char *root, PartialWalk *partial, GError **error);

// The API's objects in one folder, by path. Those last modified by `after` are left out; folders have no such time.
cJSON *workspace_list(Api *api, const char *folder, Millis after, GError **error);
