#include "deploy/lost_header.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"

#define MOST_LISTED 50

// Whether the entry is a plain file such as "a.py", and the notebook "a" that we deployed has lost its source.
static bool takes_place_of_notebook(const Comparison *comparison, const DeployEntry *entry)
{
    if (!entry->item || entry->item->format != FORMAT_FILE)
        return false;
    g_autofree char *name = notebook_name(entry->name);
    const DeployEntry *notebook = g_hash_table_lookup(comparison->by_name, name);
    return notebook && !notebook->item && notebook->action != ACTION_NONE && notebook->live.type == OBJECT_NOTEBOOK;
}

bool refuse_lost_headers(const Comparison *comparison, GError **error)
{
    g_autoptr(GPtrArray) paths = g_ptr_array_new();
    FOR_EACH (const DeployEntry, entry, comparison->entries) {
        if (!takes_place_of_notebook(comparison, entry))
            continue;
        g_autoptr(GString) content = g_string_new(NULL);
        if (!assembly_stream(comparison->assembly, entry->item, sink_to_string, content, error))
            return false;
        if (notebook_has_marks(content->str))
            g_ptr_array_add(paths, entry->item->path);
    }
    if (paths->len == 0)
        return true;
    g_autofree char *list = text_join(paths, "\n  ", MOST_LISTED);
    return fail(error, ERROR_USAGE,
                "deploying would turn notebooks into plain files, which do not run:\n  %s\n"
                "The comment `Databricks notebook source` must be the first line, so move what stands above it. For a "
                "plain file, remove that comment and the `COMMAND ----------` and `MAGIC` lines.",
                list);
}
