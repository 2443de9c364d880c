// A journal from disk, through everything that reads one.
#include "history/describe.h"
#include "history/index.h"
#include "history/journal.h"
#include "run/dispatch/scheduler.h"
#include "run/verdict.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    FILE *file = tmpfile();
    g_assert_true(file && fwrite(data, 1, size, file) == size && fflush(file) == 0);
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", fileno(file));
    g_autoptr(Journal) journal = journal_open(path, false, NULL);
    g_autoptr(Invocation) invocation = invocation_new();
    journal_ends_in_success(journal);
    if (journal_read(journal, READ_ALL, invocation, NULL) && invocation->id) {
        cJSON_Delete(invocation_describe(invocation));
        g_free(invocation_summary(invocation));
        g_autoptr(Index) index = index_new();
        index_add(index, invocation, false);
        scheduler_free(scheduler_new(invocation, 2, false));
        g_autoptr(GError) verdict G_GNUC_UNUSED = verdict_of(invocation, &(Circumstances){0});
    }
    fclose(file);
    return 0;
}
