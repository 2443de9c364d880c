// One request about one workspace object. Content goes through a temporary file, so its size costs no memory.
#pragma once

#include "api/api.h"
#include "project/assemble.h"

typedef enum { ERRAND_NONE, ERRAND_STATUS, ERRAND_DOWNLOAD, ERRAND_WRITE } ErrandKind;

// Each function that starts an errand first clears the one before.
typedef struct {
    ErrandKind kind;
    Call *call;
    FILE *file;
    Format format; // of a download
    gint64 size;   // of what is being moved, as far as it is known
} Errand;

// Abandons the request if it is still going.
void errand_clear(Errand *errand);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Errand, errand_clear)

void errand_status(Errand *errand, Api *api, const char *path);
void errand_make_folder(Errand *errand, Api *api, const char *path);
// A folder must be empty.
void errand_delete(Errand *errand, Api *api, const char *path);
bool errand_download(Errand *errand, Api *api, const char *path, Format format, GError **error);
void download_stream(FILE *file, Sink sink, void *data);

typedef struct {
    const char *path; // of the object that results
    Format format;
    Language language;
    bool overwrite;
    // Gives the content to `sink`.
    bool (*produce)(const void *source, Sink sink, void *data, GError **error);
    const void *source;
} Upload;

bool errand_upload(Errand *errand, Api *api, const Upload *upload, GError **error);
// Creates or replaces a plain file.
bool errand_upload_text(Errand *errand, Api *api, const char *path, const char *text, GError **error);
// Waits for it. A failure reads "cannot VERB PATH: reason".
bool errand_finish(const Errand *errand, const char *verb, const char *path, GError **error);
