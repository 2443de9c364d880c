// Where events come from: the runs of jobs, or the updates of a pipeline. Both are called runs here.
#pragma once

#include "api/job_runs.h"
#include "watch/cursor.h"

#define SOURCE_PAGE RUNS_PAGE

typedef struct {
    EventKind kind;
    RunSnapshot snapshot;
    const cJSON *run;
    cJSON *document; // what is reported; the source fills it in
} WatchEvent;

// The server's clock, as far as a reply shows it.
typedef struct {
    Millis now;
    bool rough; // it is not our own clock's time, and may be up to a second behind the server's
} ServerTime;

typedef struct WatchSource WatchSource;

// The listings are arrays of the API's objects, in any order.
typedef struct {
    const char *event_names[EVENT_KINDS];
    // One page, which is usually of the runs with the latest activity.
    cJSON *(*list_recent)(const WatchSource *source, ServerTime *time, GError **error);
    // NULL where a run that is going is always among the recent ones.
    cJSON *(*list_active)(const WatchSource *source, GError **error);
    // Those that started then or later and, where the server's order allows, those that ended then or later.
    cJSON *(*list_from)(const WatchSource *source, Millis from, GError **error);
    cJSON *(*get)(const WatchSource *source, const char *id, GError **error);
    // False if it is not one of the runs that are watched.
    bool (*take_snapshot)(const WatchSource *source, const cJSON *run, RunSnapshot *snapshot);
    // Adds to each WatchEvent's document, which already has its name.
    bool (*describe)(const WatchSource *source, GPtrArray *events, GError **error);
} WatchSourceType;

struct WatchSource {
    const WatchSourceType *type;
    Api *api;
    const char *id;   // of the job or the pipeline; NULL for all jobs
    const char *name; // of the pipeline
    bool wanted[EVENT_KINDS];
    bool raw; // report the API's own objects
};

extern const WatchSourceType job_run_source, pipeline_update_source;

// For the sources: the array in a listing's first page.
cJSON *source_first_page(Api *api, const char *path, const char *array, ServerTime *time, GError **error);
// For the sources: sets a time, unless it is 0.
void event_set_time(WatchEvent *event, const char *path, Millis time);
