// A journal from disk, through everything that reads one.
#include "history/index.h"
#include "history/journal.h"
#include "run/scheduler.h"

#include <stdio.h>

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    FILE *file = tmpfile();
    g_assert_true(file && fwrite(data, 1, size, file) == size && fflush(file) == 0);
    g_autofree char *path = g_strdup_printf("/dev/fd/%d", fileno(file));
    g_autoptr(Journal) journal = journal_open(path, false, NULL);
    g_autoptr(Invocation) invocation = invocation_new();
    if (journal_read(journal, invocation, NULL) && invocation->id) {
        cJSON_Delete(invocation_describe(invocation));
        g_free(invocation_summary(invocation));
        Index *index = index_new();
        index_add(index, invocation, false);
        index_free(index);
        scheduler_free(scheduler_new(invocation->tasks, 2, false));
        g_ptr_array_unref(runs_left_open(invocation->tasks));
    }
    fclose(file);
    return 0;
}
