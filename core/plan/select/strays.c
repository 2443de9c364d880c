#include "plan/select/strays.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/select/words.h"

#include <string.h>

GHashTable *strays_find(const Sources *sources, const ProjectNames *project)
{
    GHashTable *strays = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; sources->plain_files && i < sources->plain_files->len; i++) {
        char *file = sources->plain_files->pdata[i];
        g_autofree char *bare = notebook_name(file);
        if (streq(bare, file) && !g_str_has_suffix(file, QUERY_ENDING))
            continue;
        g_autofree char *name_in_plan = sources_name_in_plan(sources, file);
        g_autofree char *name = notebook_name(name_in_plan), *lower = g_ascii_strdown(name, -1);
        if (*name != '/' && !g_hash_table_contains(project->under, lower))
            g_hash_table_insert(strays, g_steal_pointer(&name), file);
    }
    return strays;
}

ProjectNames *strays_with_notebooks(GHashTable *strays, const Sources *sources)
{
    if (g_hash_table_size(strays) == 0)
        return NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_extend(names, sources->names, NULL, NULL);
    GHashTableIter each;
    void *name;
    for (g_hash_table_iter_init(&each, strays); g_hash_table_iter_next(&each, &name, NULL);)
        g_ptr_array_add(names, name);
    return project_names_new(sources->root, names);
}

static bool has_line(const char *text, const char *const *starts)
{
    for (const char *line = text; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        for (const char *const *start = starts; *start; start++)
            if (g_str_has_prefix(line, *start))
                return true;
    }
    return false;
}

static bool is_pipeline_source(const char *text)
{
    static const char *const imports[] = {"import dlt", "from pyspark import pipelines", "import pyspark.pipelines",
                                          "from pyspark.pipelines import", NULL};
    return text && has_line(text, imports);
}

// A folder that has no place in the order and no notebook, such as a package, is no layer.
static GPtrArray *strays_in_layers(const Draft *draft, const Draft *with_strays, GHashTable *strays)
{
    g_autoptr(GHashTable) tops = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Candidate, candidate, draft->candidates)
        g_hash_table_add(tops, path_top(candidate->notebook));
    GPtrArray *names = g_ptr_array_new();
    FOR_EACH (const Candidate, candidate, with_strays->candidates) {
        if (!g_hash_table_contains(strays, candidate->notebook))
            continue;
        g_autofree char *top = path_top(candidate->notebook);
        if (!candidate->order_unknown || g_hash_table_contains(tops, top) || streq(top, candidate->notebook))
            g_ptr_array_add(names, candidate->notebook);
    }
    return names;
}

bool strays_check(Draft *draft, const Draft *with_strays, GHashTable *strays, Loader *loader, GError **error)
{
    g_autoptr(GPtrArray) names = strays_in_layers(draft, with_strays, strays);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    FOR_EACH (const char, name, names)
        if (!g_str_has_suffix(name, QUERY_ENDING))
            g_ptr_array_add(files, g_hash_table_lookup(strays, name));
    if (loader && !plain_files_read(loader_files(loader), files, error))
        return false;
    FOR_EACH (const char, name, names) {
        if (g_str_has_suffix(name, QUERY_ENDING)) {
            draft_leave_out(draft, name, "a saved query, which is no notebook");
            continue;
        }
        const char *file = g_hash_table_lookup(strays, name), *extension = strrchr(file, '.');
        const char *text = loader ? plain_files_text(loader_files(loader), file) : NULL;
        bool is_sql = g_ascii_strcasecmp(extension, ".sql") == 0;
        g_autofree char *shown = g_strconcat(name, extension, NULL);
        if (text && notebook_has_marks(text))
            return fail(
                error, ERROR_USAGE,
                "%s has cell separators or other marks of a notebook, but it is a plain file, so it would not run.\n"
                "Make the comment `Databricks notebook source` its first line and deploy it, or add '%s' to skip.",
                shown, name);
        if (is_sql)
            draft_leave_out(draft, shown, "a plain SQL file: it has no notebook's header");
        else if (is_pipeline_source(text))
            draft_leave_out(draft, shown, "the source of a declarative pipeline");
    }
    return true;
}
