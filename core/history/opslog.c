#include "history/opslog.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static const char *role_or_default(const char *role)
{
    const char *choices[] = {role, g_getenv("DATABRICKS_RUN_ROLE"), g_getenv("ADEOPS_ROLE")};
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++)
        if (choices[i] && *choices[i])
            return choices[i];
    return "cli";
}

static bool append(const char *path, const char *const *fields, GError **error)
{
    g_auto(Fd) fd = open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    if (fd < 0)
        return file_fail(error, "write", path);
    flock(fd, LOCK_EX);
    // Another tool may have left its last line open.
    char last = '\n';
    bool open_line = pread(fd, &last, 1, lseek(fd, 0, SEEK_END) - 1) == 1 && last != '\n';

    g_autofree char *time = format_time(clock_epoch(), false);
    g_autoptr(GString) line = g_string_append(g_string_new(open_line ? "\n" : ""), time);
    for (; *fields; fields++) {
        g_autofree char *field = g_strdelimit(text_one_line(*fields, 1000), "|", '/');
        g_string_append_printf(line, " | %s", field);
    }
    // Some readers also break lines at these two.
    g_string_replace(line, "\u2028", " ", 0);
    g_string_replace(line, "\u2029", " ", 0);
    return file_append(fd, path, g_string_append_c(line, '\n')->str, error);
}

void opslog_append(const Settings *settings, User *user, const char *role, const char *action, const char *summary,
                   bool ok)
{
    if (!settings_root(settings))
        return;
    g_autofree char *path = g_build_filename(settings_root(settings), "ops.log", NULL);
    const char *env = settings_env(settings);
    const char *fields[] = {role_or_default(role), action, env ? env : "-", summary, ok ? "ok" : "fail", NULL};
    g_autoptr(GError) error = NULL;
    if (!append(path, fields, &error))
        user_tell(user, TONE_WARNING, "%s", error->message);
}
