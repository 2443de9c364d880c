// Any bytes are either refused with a reason or split into cells that are in order and end in a newline.
#include "base/each.h"
#include "notebook/references.h"

#include <stdint.h>
#include <string.h>

#define MOST_GROWTH 200 // from the text of an environment to its description

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) content = g_bytes_new(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Notebook) notebook = notebook_parse(content, &error);
    g_assert_true(!notebook != !error);
    if (!notebook)
        return 0;
    int line = 1;
    FOR_EACH (const NotebookCell, cell, notebook->cells) {
        g_assert_cmpint(cell->line, >, line);
        g_assert_true(!*cell->text || g_str_has_suffix(cell->text, "\n"));
        line = cell->line;
    }
    g_autoptr(GPtrArray) targets = notebook_run_targets(notebook, "bronze/load", "/Shop");
    FOR_EACH (const char, target, targets)
        g_assert_null(strstr(target, "/../"));
    g_autofree char *environment = environment_describe(&notebook->environment);
    g_assert_cmpuint(strlen(environment), <=, MOST_GROWTH * size);
    return 0;
}
