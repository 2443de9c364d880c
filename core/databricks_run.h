/* databricks-run as a library: open a project's environment, and run a notebook, a layer or the pipeline.
 *
 * A run behaves as it does on the command line, with the same guards, journal and ops.log. The library never prints,
 * asks, exits or installs a signal handler. Use a handle from one thread at a time, except to cancel. */
#ifndef DATABRICKS_RUN_H
#define DATABRICKS_RUN_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct DatabricksRun DatabricksRun;

/* The same numbers as the command's exit codes. */
typedef enum {
    DATABRICKS_RUN_OK = 0,         /* every notebook succeeded */
    DATABRICKS_RUN_FAILED = 1,     /* one failed, timed out or was cancelled elsewhere */
    DATABRICKS_RUN_INVALID = 2,    /* the configuration or the selection is wrong; nothing ran */
    DATABRICKS_RUN_REFUSED = 3,    /* the workspace or a guard said no, or was unreachable; nothing ran */
    DATABRICKS_RUN_UNKNOWN = 4,    /* contact was lost; a run may still be going */
    DATABRICKS_RUN_CANCELED = 130, /* by databricks_run_cancel() */
} DatabricksRunResult;

typedef enum {
    DATABRICKS_RUN_EVENT_PLANNED, /* once for each notebook, in order, before any starts */
    DATABRICKS_RUN_EVENT_STARTED,
    DATABRICKS_RUN_EVENT_RETRYING,
    DATABRICKS_RUN_EVENT_FINISHED, /* for each notebook that was started */
    DATABRICKS_RUN_EVENT_MESSAGE,  /* a note or a warning; only `message` is set */
} DatabricksRunEventKind;

/* What does not apply is NULL or 0. The strings last until the callback returns. */
typedef struct {
    DatabricksRunEventKind kind;
    const char *notebook;
    const char *status; /* "succeeded", "failed", ...: as in the report */
    int64_t run_id;
    const char *url;
    int64_t duration_ms;
    const char *result;  /* the dbutils.notebook.exit value */
    const char *message; /* the notebook's error, or the note */
} DatabricksRunEvent;

typedef void (*DatabricksRunCallback)(const DatabricksRunEvent *event, void *data);

/* With a NULL `project`, the nearest one above the working directory. On failure it returns NULL and, if `error` is not
 * NULL, a message that the caller must free(). */
DatabricksRun *databricks_run_open(const char *project, const char *environment, char **error);
void databricks_run_close(DatabricksRun *run);

/* These hold for every later run. A NULL value removes the parameter; 0 jobs means as configured. */
void databricks_run_set_parameter(DatabricksRun *run, const char *key, const char *value);
void databricks_run_set_jobs(DatabricksRun *run, int jobs);
void databricks_run_set_callback(DatabricksRun *run, DatabricksRunCallback callback, void *data);

/* Each blocks until the run has ended. */
DatabricksRunResult databricks_run_notebook(DatabricksRun *run, const char *notebook);
DatabricksRunResult databricks_run_layer(DatabricksRun *run, const char *layer);
DatabricksRunResult databricks_run_pipeline(DatabricksRun *run);

/* Cancels the run in progress or, if there is none, the next one. Safe from the callback, from another thread and from
 * a signal handler. A second call gives up waiting for the workspace to confirm. */
void databricks_run_cancel(DatabricksRun *run);

/* About the latest run, and valid until the next: its error or NULL, and the JSON document that --json prints. */
const char *databricks_run_error(const DatabricksRun *run);
const char *databricks_run_report(const DatabricksRun *run);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
