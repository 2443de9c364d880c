#include "services/job_run.h"

#include "api/job_runs.h"

char *column_run_state(const cJSON *run)
{
    return json_get(run, "state") || json_get(run, "status") ? g_strdup(run_state(run)) : NULL;
}

static char *message_of(const cJSON *run)
{
    return g_strdup(run_message(run));
}

static const TableColumn run_fields[] = {
    {"Run", "run_id"},
    {"Name", "run_name"},
    {"Job", "job_id"},
    {"State", NULL, column_run_state},
    {"Message", NULL, message_of},
    {"Started", "start_time", column_time},
    {"Duration", NULL, column_run_duration},
    {"Creator", "creator_user_name"},
    {"URL", "run_page_url"},
    {0},
};

static const TableColumn task_columns[] = {
    {"TASK", "task_key"},
    {"STATE", NULL, column_run_state},
    {"DURATION", NULL, column_run_duration},
    {"RUN", "run_id"},
    {0},
};

char *column_run_duration(const cJSON *run)
{
    Millis start = json_int(run, "start_time"), end = json_int(run, "end_time");
    return start && end ? format_duration(end - start) : NULL;
}

void show_run(const cJSON *run)
{
    show_object(run_fields, run);
    g_autoptr(cJSON) tasks = run_tasks(run);
    if (tasks->child && !common_args.json) {
        print("\n");
        table_print(task_columns, tasks);
    }
}

bool follow_and_show_run(Cli *cli, cJSON **run, bool cancels, Millis timeout, GError **error)
{
    if (!run_has_ended(*run))
        user_tell(cli->user, TONE_NOTE, "Following run %s: %s", json_text_or(*run, "run_id", "?"),
                  json_text_or(*run, "run_page_url", "it has no URL yet"));
    if (!run_wait(cli->api, run, cancels, timeout, error))
        return false;
    show_run(*run);
    return run_check(cli->api, *run, error);
}
