#include "watch/state.h"

#include "base/error.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>

#define FORMAT "databricks-run watch"
#define FORMAT_VERSION 1
#define SIZE_LIMIT (1024 * MEGABYTE)
// After this many failures in a row, an event lets those behind it go first.
#define FAILURES_IN_TURN 8

const char *const outlet_names[OUTLETS] = {"print", "exec", "post"};

static bool check_identity(const WatchState *state, const cJSON *document, GError **error)
{
    if (!json_is(document, "format", FORMAT))
        return fail(error, ERROR_USAGE, "this is not a state file of watch, or it is damaged. Name another file.");
    if (json_int(document, "version") != FORMAT_VERSION)
        return fail(error, ERROR_USAGE, "its format is version %s, and this databricks-run reads %d. Use a newer one.",
                    json_text_or(document, "version", "?"), FORMAT_VERSION);
    if (json_is(document, "host", state->host) && json_is(document, "subject", state->subject))
        return true;
    return fail(error, ERROR_USAGE, "it was made for %s on %s, not for %s on %s. Give each watcher a file of its own.",
                json_text_or(document, "subject", "?"), json_text_or(document, "host", "?"), state->subject,
                state->host);
}

static void drop_oldest(WatchState *state, Outlet outlet)
{
    g_free(g_queue_pop_head(&state->pending[outlet]));
    state->failures[outlet] = 0;
}

// Each line after the first names the outlet through which one event has gone. The last may have been cut short.
static void drop_sent(WatchState *state, const char *lines)
{
    for (const char *end = strchr(lines, '\n'); end; end = strchr(lines, '\n')) {
        g_autofree char *name = g_strstrip(g_strndup(lines, (gsize)(end - lines)));
        for (Outlet outlet = 0; outlet < OUTLETS; outlet++)
            if (streq(name, outlet_names[outlet]))
                drop_oldest(state, outlet);
        lines = end + 1;
    }
}

bool state_parse(WatchState *state, const char *text, GError **error)
{
    // The document may have been laid out by an editor. The lines after it hold no brace.
    const char *brace = strrchr(text, '}'), *end = brace ? brace + 1 : text;
    g_autoptr(cJSON) document = json_parse(text, (size_t)(end - text));
    if (!check_identity(state, document, error))
        return false;
    Cursor *cursor = cursor_from_json(json_get(document, "cursor"));
    if (!cursor)
        return fail(error, ERROR_USAGE, "its cursor is damaged. Delete the file to watch from now on.");
    cursor_free(state->cursor);
    state->cursor = cursor;
    for (Outlet outlet = 0; outlet < OUTLETS; outlet++) {
        state->failures[outlet] =
            (int)CLAMP(json_int(json_get(document, "failures"), outlet_names[outlet]), 0, FAILURES_IN_TURN);
        const cJSON *event;
        cJSON_ArrayForEach (event, json_get(json_get(document, "pending"), outlet_names[outlet]))
            g_queue_push_tail(&state->pending[outlet], json_print(event));
    }
    drop_sent(state, end);
    return true;
}

// The lock is a file of its own, because the state's file is replaced. It ends with the process, however that ends.
static bool lock(WatchState *state, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(state->path);
    g_autofree char *path = g_strconcat(state->path, ".lock", NULL);
    if (g_mkdir_with_parents(folder, 0700) != 0)
        return file_fail(error, "create", folder);
    state->lock = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (state->lock >= 0 && flock(state->lock, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return file_fail(error, "lock", path);
    return fail(error, ERROR_REFUSED, "another watcher is using %s. Stop it, or give this one a file of its own.",
                state->path);
}

static bool load(WatchState *state, GError **error)
{
    if (!g_file_test(state->path, G_FILE_TEST_EXISTS))
        return true;
    if (!g_file_test(state->path, G_FILE_TEST_IS_REGULAR))
        return fail(error, ERROR_USAGE, "--state takes a file, and %s is something else", state->path);
    g_autofree char *text = file_read_text(state->path, SIZE_LIMIT, error);
    if (streq(text, ""))
        return true;
    if (text && state_parse(state, text, error))
        return true;
    g_prefix_error(error, "cannot continue from %s: ", state->path);
    return false;
}

WatchState *state_open(const char *path, const char *host, const char *subject, GError **error)
{
    g_autoptr(WatchState) state = g_new(WatchState, 1);
    *state = (WatchState){g_strdup(host), g_strdup(subject), cursor_new(), .lock = -1, .file = -1};
    if (!path)
        return g_steal_pointer(&state);
    char *behind_links = realpath(path, NULL);
    state->path = behind_links ? behind_links : g_strdup(path);
    if (!lock(state, error))
        return NULL;
    if (!load(state, error))
        return NULL;
    if (!state_save(state, error))
        return NULL;
    return g_steal_pointer(&state);
}

void state_free(WatchState *state)
{
    for (Outlet outlet = 0; outlet < OUTLETS; outlet++)
        g_queue_clear_full(&state->pending[outlet], g_free);
    cursor_free(state->cursor);
    fd_close(&state->file);
    fd_close(&state->lock);
    g_free(state->path);
    g_free(state->host);
    g_free(state->subject);
    g_free(state);
}

static cJSON *state_to_json(const WatchState *state)
{
    cJSON *document = cJSON_CreateObject();
    json_set_text(document, "format", FORMAT);
    json_set_int(document, "version", FORMAT_VERSION);
    json_set_text(document, "host", state->host);
    json_set_text(document, "subject", state->subject);
    json_set(document, "cursor", cursor_to_json(state->cursor));
    cJSON *pending = json_set(document, "pending", cJSON_CreateObject());
    cJSON *failures = json_set(document, "failures", cJSON_CreateObject());
    for (Outlet outlet = 0; outlet < OUTLETS; outlet++) {
        json_set_int(failures, outlet_names[outlet], state->failures[outlet]);
        cJSON *events = json_set(pending, outlet_names[outlet], cJSON_CreateArray());
        for (const GList *link = state->pending[outlet].head; link; link = link->next)
            cJSON_AddItemToArray(events, cJSON_CreateRaw(link->data));
    }
    return document;
}

bool state_save(WatchState *state, GError **error)
{
    if (!state->path)
        return true;
    g_autoptr(cJSON) document = state_to_json(state);
    g_autofree char *json = json_print(document);
    g_autofree char *text = g_strconcat(json, "\n", NULL);
    if (!file_replace(state->path, text, strlen(text), 0600, error))
        return false;
    state->appended = false;
    fd_close(&state->file);
    state->file = open(state->path, O_WRONLY | O_APPEND | O_CLOEXEC);
    if (state->file < 0)
        return file_fail(error, "write", state->path);
    return true;
}

bool state_failed(WatchState *state, Outlet outlet, GError **error)
{
    state->failures[outlet] = MIN(state->failures[outlet] + 1, FAILURES_IN_TURN);
    if (state->failures[outlet] == FAILURES_IN_TURN)
        g_queue_push_tail(&state->pending[outlet], g_queue_pop_head(&state->pending[outlet]));
    return state_save(state, error);
}

bool state_sent(WatchState *state, Outlet outlet, GError **error)
{
    drop_oldest(state, outlet);
    if (!state->path)
        return true;
    g_autofree char *line = g_strconcat(outlet_names[outlet], "\n", NULL);
    state->appended = true;
    return file_append(state->file, state->path, line, error);
}
