#include "project/program.h"

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"

#include <errno.h>
#include <sys/wait.h>

#define CHECK_INTERVAL ((Millis)10)

void program_result_clear(ProgramResult *result)
{
    if (result->output)
        g_string_free(result->output, true);
    if (result->errors)
        g_string_free(result->errors, true);
}

static GString *read_back(FILE *file)
{
    GString *text = g_string_new(NULL);
    file_stream(file, sink_to_string, text);
    return text;
}

static bool wait_for(const Program *program, pid_t child, int *exit_code, GError **error)
{
    for (;;) {
        int status;
        pid_t ended = waitpid(child, &status, program->loop ? WNOHANG : 0);
        if (ended == child) {
            *exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
            return true;
        }
        if (ended < 0 && errno != EINTR)
            return file_fail(error, "wait for", program->argv[0]);
        if (program->loop && !loop_sleep(program->loop, CHECK_INTERVAL, error)) {
            kill_session(child);
            return false;
        }
    }
}

// The three streams are files, so neither side can block the other.
bool program_run(const Program *program, ProgramResult *result, GError **error)
{
    g_autoptr(FILE) input = file_temporary(error);
    if (!input)
        return false;
    g_autoptr(FILE) output = file_temporary(error);
    if (!output)
        return false;
    g_autoptr(FILE) errors = file_temporary(error);
    if (!errors)
        return false;
    if (program->input)
        fwrite(program->input->str, 1, program->input->len, input);
    if (fflush(input) != 0 || ferror(input) || fseek(input, 0, SEEK_SET) != 0)
        return file_fail(error, "write", "a temporary file");
    GPid child;
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_fds(program->folder, (char **)program->argv, program->environment,
                                G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, leave_session, NULL, &child,
                                fileno(input), fileno(output), fileno(errors), &cause))
        return fail(error, ERROR_SYSTEM, "cannot run %s: %s", program->argv[0], cause->message);
    if (!wait_for(program, child, &result->exit_code, error))
        return false;
    result->output = read_back(output);
    result->errors = read_back(errors);
    return true;
}
