#include "notebook/scan.h"

#include "base/each.h"
#include "base/text.h"
#include "notebook/references.h"

struct Scanner {
    guint scanned;
};

Scanner *scanner_new(void)
{
    return g_new0(Scanner, 1);
}

void scanner_free(Scanner *scanner)
{
    g_free(scanner);
}

Scan *scan_notebook(Scanner *scanner, const Notebook *notebook, const char *name, const ScanContext *context)
{
    scanner->scanned++;
    Scan *scan = g_new0(Scan, 1);
    scan->accesses = g_ptr_array_new();
    scan->folders = g_ptr_array_new();
    scan->schemas = g_ptr_array_new();
    scan->launches = g_ptr_array_new();
    scan->widgets = g_ptr_array_new();
    scan->runs = notebook_run_targets(notebook, name, context->root);
    FOR_EACH (const Cell, cell, notebook->cells)
        if (!scan->barrier && !text_in(cell->magic, "md run")) {
            scan->barrier = g_strdup_printf("has a %%%s cell", cell->magic);
            scan->barrier_line = cell->line;
        }
    scan->only_runs = scan->runs->len && !scan->barrier;
    return scan;
}

void scan_free(Scan *scan)
{
    g_ptr_array_unref(scan->accesses);
    g_ptr_array_unref(scan->folders);
    g_ptr_array_unref(scan->schemas);
    g_ptr_array_unref(scan->launches);
    g_ptr_array_unref(scan->widgets);
    g_ptr_array_unref(scan->runs);
    g_free(scan->barrier);
    g_free(scan);
}
