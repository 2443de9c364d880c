// Runs one layer of the project in the working directory: run_layer ENVIRONMENT LAYER DATE
#include <databricks_run.h>

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

static DatabricksRun *run;

static void on_event(const DatabricksRunEvent *event, void *data)
{
    if (event->kind == DATABRICKS_RUN_EVENT_FINISHED)
        fprintf(data, "%s: %s\n", event->notebook, event->status);
}

static void on_signal(int number)
{
    (void)number;
    databricks_run_cancel(run); // NOLINT(bugprone-signal-handler): it is async-signal-safe
}

int main(int argc, char **argv)
{
    char *error = NULL;
    if (argc != 4 || !(run = databricks_run_open(NULL, argv[1], &error))) {
        fprintf(stderr, "%s\n", error ? error : "usage: run_layer ENVIRONMENT LAYER DATE");
        free(error);
        return DATABRICKS_RUN_INVALID;
    }
    signal(SIGINT, on_signal);
    databricks_run_set_callback(run, on_event, stdout);
    databricks_run_set_parameter(run, "date", argv[3]);

    DatabricksRunResult result = databricks_run_layer(run, argv[2]);
    if (result != DATABRICKS_RUN_OK)
        fprintf(stderr, "%s\n", databricks_run_error(run));
    signal(SIGINT, SIG_DFL);
    databricks_run_close(run);
    return (int)result;
}
