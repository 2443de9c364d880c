#include "engine/local/local_sql.h"

#include "base/error.h"
#include "engine/local/folder.h"
#include "engine/local/runner.h"
#include "settings/secrets.h"

#include <string.h>

#define LARGEST_RESULT (256 * MEGABYTE)

static cJSON *describe_job(const Runner *runner, const Process *process, const SqlStatement *statement, Millis timeout)
{
    cJSON *job = runner_describe_job(runner, process);
    json_set_text(job, "statement.text", statement->text);
    json_set_text(job, "statement.catalog", statement->catalog);
    json_set_text(job, "statement.schema", statement->schema);
    json_set_int(job, "statement.row_limit", statement->row_limit);
    json_set_copy(job, "parameters", statement->parameters);
    json_set_int(job, "timeout_ms", clock_to_wall(timeout));
    return job;
}

static bool wait_for_end(Loop *loop, Process *process, GError **error)
{
    bool was_interrupted = false;
    while (process_state(process, loop) == PROCESS_RUNNING) {
        was_interrupted |= loop_interrupted(loop, NULL);
        loop_acknowledge(loop);
        if (was_interrupted)
            process_stop(process, STATUS_CANCELED, loop);
        loop_turn(loop);
    }
    return !was_interrupted || fail(error, ERROR_INTERRUPTED, "interrupted");
}

static cJSON *read_rows(Process *process, const Settings *settings, GError **error)
{
    Outcome outcome = {0};
    Output output = {0};
    process_collect(process, &outcome, &output);
    g_autoptr(GPtrArray) secrets = runner_secrets(settings, NULL);
    g_autofree char *message = secrets_hide_known(secrets, output.error ? output.error : "the statement timed out");
    if (outcome.status != STATUS_SUCCEEDED) {
        g_set_error_literal(error, ERROR_DOMAIN, ERROR_FAILED, message);
        if (output.hint)
            error_append(error, "%s", output.hint);
    }
    output_clear(&output);
    if (outcome.status != STATUS_SUCCEEDED)
        return NULL;
    g_autofree char *path = g_build_filename(process->folder, "rows.json", NULL);
    g_autoptr(GBytes) text = file_read(path, LARGEST_RESULT, error);
    if (!text)
        return NULL;
    cJSON *rows = json_parse_bytes(text);
    return rows ? rows : fail_null(error, ERROR_FAILED, "the statement succeeded, but its rows cannot be read");
}

cJSON *local_sql(Loop *loop, const Settings *settings, const SqlStatement *statement, Millis timeout, GError **error)
{
    g_autoptr(Runner) runner = runner_new(settings, NULL, NULL, error);
    if (!runner)
        return NULL;
    g_autofree char *token = g_uuid_string_random();
    Process *process = process_find(settings_root(settings), token);
    g_autoptr(cJSON) job = describe_job(runner, process, statement, timeout);
    cJSON *rows = NULL;
    if (process_start(process, &runner->launcher, job, error) && wait_for_end(loop, process, error))
        rows = read_rows(process, settings, error);
    folder_discard(process->folder);
    process_free(process);
    return rows;
}
