// A record from the workspace, which another machine wrote, is either taken in as a readable journal or refused. A form
// feed parts two versions of it, so that the second is merged with what the first has left.
#include "base/error.h"
#include "history/history.h"

#include <glib/gstdio.h>

#define ID "20270102-093000-250a1f"

static void take_in(History *history, const char *record, Millis recorded_at)
{
    g_autoptr(GError) error = NULL;
    if (!history_take_in_record(history, ID, record, recorded_at, &error))
        g_assert_true(error_is(error, ERROR_REFUSED));
    g_assert_true(history_lock(history, NULL));
    history_unlock(history);
    g_assert_true(history_check_undamaged(history, NULL));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    static char *project;
    if (!project)
        project = g_dir_make_tmp("fuzz-XXXXXX", NULL);
    User user = {0};
    g_autoptr(History) history = history_new(project, &user, true);
    g_autofree char *text = g_strndup(size ? data : "", size);
    g_auto(GStrv) records = g_strsplit(text, "\f", 2);
    for (int i = 0; records[i]; i++)
        take_in(history, records[i], i + 1);
    history_discard(history, ID);
    g_autofree char *index = g_build_filename(history->folder, "index.json", NULL);
    g_unlink(index);
    return 0;
}
