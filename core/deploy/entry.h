// One name in the workspace folder: what the sources want there, what the manifest says, and what is really there.
#pragma once

#include "api/workspace.h"
#include "deploy/manifest.h"
#include "deploy/object_request.h"

typedef enum {
    ACTION_NONE, // it has no source, and is not ours
    ACTION_KEEP, // it is as the sources have it
    ACTION_UPLOAD,
    ACTION_REMOVE,
    ACTION_DISOWN, // it has lost its source but was edited, so it stays
} Action;

// Why only --force may carry out an action.
typedef enum {
    CONFLICT_NONE,
    CONFLICT_EDITED,  // we deployed it, and it has changed since
    CONFLICT_FOREIGN, // we never deployed it, and it differs from the source
} Conflict;

// What was last seen in the workspace.
typedef struct {
    bool exists;
    ObjectType type;
    char language[16];
    gint64 id, size;
    Stamp stamp;
    Millis modified_at;
    bool just_modified;                   // within the last few seconds
    Version versions[FORMAT_JUPYTER + 1]; // by the format it was read in
    bool only_as_source; // its export in Jupyter's format is refused, as when its outputs are too large
    bool unreadable;     // every export is refused
    Millis seen_at;
} LiveObject;

typedef struct {
    char *name, *path;
    const Item *item; // NULL if it has no source
    Version wanted;
    Record record;
    LiveObject live;

    Action action;
    Conflict conflict;
    bool in_the_way; // it has to be deleted before anything is uploaded

    bool uploaded, removed;
    char *copy; // where it was saved
} DeployEntry;

DeployEntry *entry_new(const char *root, const char *name);
void entry_free(DeployEntry *entry);

// Takes in an object from a listing, or NULL if there is none. What was read is kept if its stamp is unchanged.
void entry_update(DeployEntry *entry, const Object *object);
// One step in finding out whose content is there. It takes in `request` if that is a finished status request or
// download, and replaces it with the next download that is needed. Once it starts none, the entry is up to date.
bool entry_identify(DeployEntry *entry, Api *api, ObjectRequest *request, GError **error);
// Takes in a download that has succeeded.
void entry_take_download(DeployEntry *entry, const ObjectRequest *request);
// Whether a notebook or some kind of file is there.
bool entry_has_content(const DeployEntry *entry);
// `version` is one of the entry's own.
bool entry_holds(const DeployEntry *entry, const Version *version);
// Whether it holds what a deploy put there, finished or not.
bool entry_is_ours(const DeployEntry *entry);
// The format that loses least of what is there.
Format entry_live_format(const DeployEntry *entry);
// Starts downloading what is there.
bool entry_download(const DeployEntry *entry, Api *api, ObjectRequest *request, Format format, GError **error);
