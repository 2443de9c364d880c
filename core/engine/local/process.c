#include "engine/local/process.h"

#include "base/each.h"
#include "base/error.h"
#include "base/process.h"
#include "base/text.h"
#include "engine/local/folder.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

#define RUNS_FOLDER ".databricks-run/local/runs"
#define POLL_INTERVAL 50 // for a process that we have no pipe to
#define OUTPUT_SHOWN ((off_t)64 * 1024)
#define RUNS_KEPT 100
// What local_runner/__main__.py takes as the request to stop. The rest of the group ignores this signal by default.
#define STOP_SIGNAL SIGURG
#define STOP_PATIENCE (3 * SECOND) // of wall time

Process *process_find(const char *project, const char *token)
{
    g_autofree char *name = g_strcanon(g_strdup(token), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-", '_');
    Process *process = g_new0(Process, 1);
    process->folder = g_build_filename(project, RUNS_FOLDER, name, NULL);
    process->log = g_build_filename(process->folder, "output.log", NULL);
    process->alive = -1;
    return process;
}

void process_free(Process *process)
{
    fd_close(&process->alive);
    g_free(process->folder);
    g_free(process->log);
    g_free(process);
}

static char *read_note(const Process *process, const char *name)
{
    g_autofree char *path = g_build_filename(process->folder, name, NULL);
    return file_read_text(path, 64 * MEGABYTE, NULL);
}

ProcessState process_state(Process *process, Loop *loop)
{
    char byte;
    if (process->alive >= 0 && read(process->alive, &byte, 1) < 0) {
        loop_wake_on(loop, process->alive);
        return PROCESS_RUNNING;
    }
    fd_close(&process->alive);
    bool started = process->ours || folder_has(process->folder, "group");
    // A daemon that the notebook forked may keep the lock for ever, so an outcome counts for more.
    if (folder_in_use(process->folder) && !folder_has(process->folder, "outcome.json")) {
        loop_wake_at(loop, clock_now() + POLL_INTERVAL);
        return PROCESS_RUNNING;
    }
    return started ? PROCESS_ENDED : PROCESS_ABSENT;
}

// The job holds the parameters, so it travels in a file that has no name.
static FILE *job_file(const cJSON *job, GError **error)
{
    g_autofree char *text = json_print(job);
    g_autoptr(FILE) file = file_temporary(error);
    if (!file)
        return NULL;
    if (fputs(text, file) >= 0 && fflush(file) == 0 && lseek(fileno(file), 0, SEEK_SET) == 0)
        return g_steal_pointer(&file);
    file_fail(error, "write", "a temporary file");
    return NULL;
}

static bool spawn(Process *process, const Launcher *launcher, Fd input, Fd lock, GError **error)
{
    g_auto(Fd) log = open(process->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (log < 0)
        return file_fail(error, "write", process->log);
    int ends[2];
    if (!g_unix_open_pipe(ends, FD_CLOEXEC, NULL))
        return file_fail(error, "open", "a pipe");
    process->alive = ends[0];
    g_unix_set_fd_nonblocking(process->alive, true, NULL);
    g_auto(Fd) held_open = ends[1];

    const char *argv[] = {launcher->python, "-X", "utf8", "-m", "local_runner", NULL};
    const int ours[] = {held_open, lock, launcher->snapshot->lock}, theirs[] = {3, 4, 5};
    g_autoptr(GError) cause = NULL;
    process->ours = g_spawn_async_with_pipes_and_fds(
        launcher->snapshot->folder, argv, (const char *const *)launcher->environment, G_SPAWN_DEFAULT, leave_session,
        NULL, input, log, log, ours, theirs, G_N_ELEMENTS(ours), NULL, NULL, NULL, NULL, &cause);
    return process->ours || fail(error, ERROR_SYSTEM, "cannot start %s: %s", launcher->python, cause->message);
}

bool process_start(Process *process, const Launcher *launcher, const cJSON *job, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_auto(Fd) lock = folder_lock(process->folder, &cause);
    if (lock < 0)
        return error_is(cause, ERROR_CONFLICT) || fail_with(error, &cause);
    if (folder_has(process->folder, "group"))
        return true;
    file_sync_folder_of(process->folder);
    g_autoptr(FILE) input = job_file(job, error);
    return input && spawn(process, launcher, fileno(input), lock, error);
}

void process_stop(Process *process, Status status, Loop *loop)
{
    g_autofree char *text = read_note(process, "group");
    pid_t group = text ? (pid_t)g_ascii_strtoll(text, NULL, 10) : 0;
    if (group <= 1) { // Python is still starting
        loop_wake_at(loop, clock_now() + POLL_INTERVAL);
        return;
    }
    if (!folder_has(process->folder, "stop"))
        folder_write(process->folder, "stop", status_name(status), NULL);
    // The supervisor is asked first, because only it can find the processes that have left the group.
    if (!process->kill_at)
        process->kill_at = clock_now() + clock_from_wall(STOP_PATIENCE);
    // The lock is held, so the group still has a member and its number has not gone to anyone else.
    if (!loop_due(loop, process->kill_at)) {
        kill(-group, STOP_SIGNAL);
        return;
    }
    g_auto(Fd) log = open(process->log, O_WRONLY | O_APPEND | O_CLOEXEC);
    file_append(log, process->log,
                "warning: the notebook did not stop when asked, so its process group was killed. What it started in "
                "another session may still be running.\n",
                NULL);
    kill(-group, SIGKILL);
    process->kill_at = NEVER;
}

// The end of the log, or NULL if it is empty.
static char *read_output(const Process *process)
{
    g_auto(Fd) fd = open(process->log, O_RDONLY | O_CLOEXEC);
    off_t start = fd < 0 ? 0 : MAX(lseek(fd, 0, SEEK_END) - OUTPUT_SHOWN, 0);
    g_autofree char *bytes = g_malloc(OUTPUT_SHOWN);
    ssize_t count = fd < 0 ? 0 : pread(fd, bytes, OUTPUT_SHOWN, start);
    if (count <= 0)
        return NULL;
    g_autofree char *text = g_utf8_make_valid(bytes, count);
    return start ? g_strdup_printf("[the start is in %s]\n...%s", process->log, text) : g_steal_pointer(&text);
}

static Status collect_without_outcome(const Process *process, Output *output)
{
    g_autofree char *stop = read_note(process, "stop");
    Status status;
    if (stop && status_from_name(stop, &status))
        return status;
    if (folder_has(process->folder, "group")) {
        text_assign(&output->error, "its process was killed, or the machine went down");
    } else {
        text_assign(&output->error, "python3 could not start the notebook");
        text_assign(&output->hint, "The local engine needs Python 3.9 or later as python3 on PATH.");
    }
    return STATUS_FAILED;
}

void process_collect(Process *process, Outcome *outcome, Output *output)
{
    output->printed = read_output(process);
    folder_write(process->folder, "collected", "", NULL);
    g_autofree char *text = read_note(process, "outcome.json");
    g_autoptr(cJSON) json = text ? json_parse(text, strlen(text)) : NULL;
    if (!status_from_name(json_text(json, "status"), &outcome->status)) {
        outcome->status = collect_without_outcome(process, output);
        return;
    }
    outcome->duration = clock_from_wall(json_int(json, "duration_ms"));
    text_assign(&output->result, json_text(json, "result"));
    text_assign(&output->error, json_text(json, "error"));
    text_assign(&output->trace, json_text(json, "trace"));
    text_assign(&output->hint, json_text(json, "hint"));
}

void processes_prune(const char *project)
{
    g_autofree char *folder = g_build_filename(project, RUNS_FOLDER, NULL);
    g_autoptr(GPtrArray) runs = folder_list(folder);
    guint position = 0;
    FOR_EACH (const Subfolder, run, runs)
        if (++position > RUNS_KEPT && (folder_has(run->path, "collected") || run->age > RESUMABLE_SECONDS))
            folder_discard(run->path);
}
