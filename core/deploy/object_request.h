// One request about one workspace object. Content goes through a temporary file, so its size costs no memory.
#pragma once

#include "api/api.h"
#include "project/assemble.h"

typedef enum { REQUEST_NONE, REQUEST_STATUS, REQUEST_DOWNLOAD, REQUEST_WRITE } ObjectRequestKind;

// Each function that starts a request first clears the one before.
typedef struct {
    ObjectRequestKind kind;
    Call *call;
    FILE *file;
    Format format; // of a download
    gint64 size;   // of what is being moved, as far as it is known
} ObjectRequest;

// Abandons the request if it is still going.
void object_request_clear(ObjectRequest *request);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ObjectRequest, object_request_clear)

// An array of so many ObjectRequest, none of them started. It clears them in the end.
GArray *object_requests_new(guint count);

void object_get_status(ObjectRequest *request, Api *api, const char *path);
void object_make_folder(ObjectRequest *request, Api *api, const char *path);
// A folder must be empty.
void object_delete(ObjectRequest *request, Api *api, const char *path);
bool object_download(ObjectRequest *request, Api *api, const char *path, Format format, GError **error);
// Whether a finished download was refused for what the object is, such as too large, so that asking again is no use.
bool download_is_impossible(const ObjectRequest *request);
// The same, or for want of a permission.
bool download_was_refused(const ObjectRequest *request);
// Waits for it, and gives its content, followed by a NUL that its size does not count. `name` is for messages.
GBytes *object_finish_download(const ObjectRequest *request, const char *name, gsize limit, GError **error);

typedef struct {
    const char *path; // of the object that results
    Format format;
    Language language;
    bool overwrite;
    Millis slow; // how long the workspace is known to take over any write
    // Gives the content to `sink`.
    bool (*produce)(const void *source, Sink sink, void *data, GError **error);
    const void *source;
} Upload;

bool object_upload(ObjectRequest *request, Api *api, const Upload *upload, GError **error);
// Creates or replaces a plain file. `slow` is as in Upload.
bool object_upload_text(ObjectRequest *request, Api *api, const char *path, const char *text, Millis slow,
                        GError **error);
// Waits for it. A failure reads "cannot VERB PATH: reason".
bool object_request_finish(const ObjectRequest *request, const char *verb, const char *path, GError **error);
