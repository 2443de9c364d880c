#include "api/auth_tool.h"

#include "base/error.h"
#include "base/process.h"
#include "base/text.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/wait.h>

#define LONGEST_WAIT MINUTE
// There is no portable descriptor that signals a child's end, so it is looked for this often.
#define LOOK_EVERY ((Millis)20)
#define LARGEST_OUTPUT MEGABYTE
#define LONGEST_REASON 500

typedef struct {
    Fd pipe;
    GString *text;
} ToolOutput;

struct LoginTool {
    Http *http;
    char *name;
    GPid child; // 0 once it has ended
    int status; // as waitpid() gives it
    Millis deadline;
    ToolOutput out, err;
};

LoginTool *login_tool_start(Http *http, const char *const *argv, GStrv environment, GError **error)
{
    GPid child;
    Fd out, err;
    g_autoptr(GError) cause = NULL;
    if (!g_spawn_async_with_pipes(NULL, (char **)argv, environment, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD,
                                  leave_session, NULL, &child, NULL, &out, &err, &cause))
        return fail_null(error, ERROR_DENIED, "cannot run `%s`: %s", argv[0], cause->message);
    g_unix_set_fd_nonblocking(out, true, NULL);
    g_unix_set_fd_nonblocking(err, true, NULL);
    LoginTool *tool = g_new(LoginTool, 1);
    *tool = (LoginTool){
        .http = http,
        .name = g_strdup(argv[0]),
        .child = child,
        .deadline = clock_now() + LONGEST_WAIT,
        .out = {out, g_string_new(NULL)},
        .err = {err, g_string_new(NULL)},
    };
    return tool;
}

static void output_clear(ToolOutput *output)
{
    fd_close(&output->pipe);
    g_string_free(output->text, true);
}

void login_tool_free(LoginTool *tool)
{
    if (tool->child)
        kill_session(tool->child);
    output_clear(&tool->out);
    output_clear(&tool->err);
    g_free(tool->name);
    g_free(tool);
}

// Reads what is there, and closes the pipe at its end.
static void read_output(ToolOutput *output)
{
    char block[BUFSIZ];
    while (output->pipe >= 0) {
        ssize_t count = read(output->pipe, block, sizeof block);
        if (count < 0 && errno == EAGAIN)
            return;
        if (count > 0 && output->text->len < LARGEST_OUTPUT)
            g_string_append_len(output->text, block, count);
        else
            fd_close(&output->pipe);
    }
}

bool login_tool_done(LoginTool *tool)
{
    // It is the child's end that counts, not its pipes': something that it started may keep them open.
    if (tool->child && waitpid(tool->child, &tool->status, WNOHANG) != 0)
        tool->child = 0;
    read_output(&tool->out);
    read_output(&tool->err);
    Loop *loop = http_loop(tool->http);
    if (!tool->child || loop_due(loop, tool->deadline))
        return true;
    if (tool->out.pipe >= 0)
        loop_wake_on(loop, tool->out.pipe);
    if (tool->err.pipe >= 0)
        loop_wake_on(loop, tool->err.pipe);
    loop_wake_at(loop, clock_now() + LOOK_EVERY);
    return false;
}

cJSON *login_tool_json(const LoginTool *tool, GError **error)
{
    if (tool->child)
        return fail_null(error, ERROR_DENIED, "the login tool gave no answer within a minute");
    cJSON *reply = tool->status == 0 ? json_parse(tool->out.text->str, tool->out.text->len) : NULL;
    if (reply)
        return reply;
    g_autofree char *redacted = http_redact(tool->http, tool->err.text->str);
    g_autofree char *reason = text_one_line(redacted, LONGEST_REASON);
    return fail_null(error, ERROR_DENIED, "`%s` gave no token: %s", tool->name, reason);
}
