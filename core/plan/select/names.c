#include "plan/select/names.h"

#include "base/each.h"
#include "base/text.h"
#include "notebook/references.h"
#include "plan/multimap.h"
#include "plan/select/words.h"
#include "settings/settings.h"

#include <string.h>

#define WILDCARDS "*?["

static int compare_names(const void *a, const void *b)
{
    return text_compare_naturally(*(char *const *)a, *(char *const *)b);
}

static void index_name(ProjectNames *project, char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    do {
        multimap_add(project->under, key, name);
    } while (path_cut_last_part(key));
}

ProjectNames *project_names_new(const char *root, const GPtrArray *names)
{
    ProjectNames *project = g_new(ProjectNames, 1);
    project->root = root;
    project->names = g_ptr_array_new();
    project->under = multimap_new();
    FOR_EACH (char, name, names)
        if (*name != '/')
            g_ptr_array_add(project->names, name);
    g_ptr_array_sort(project->names, compare_names);
    FOR_EACH (char, name, project->names)
        index_name(project, name);
    return project;
}

void project_names_free(ProjectNames *project)
{
    g_ptr_array_unref(project->names);
    g_hash_table_unref(project->under);
    g_free(project);
}

char *pattern_tidy(const char *pattern)
{
    g_autofree char *slashed = g_strstrip(g_strdelimit(g_strdup(pattern), "\\", '/'));
    g_autofree char *absolute = g_canonicalize_filename(slashed, "/");
    return g_strdup(absolute + strspn(absolute, "/"));
}

char *pattern_relative(const char *pattern, const char *root)
{
    return *pattern == '/' ? notebook_resolve(root, "", pattern) : g_strdup(pattern);
}

guint pattern_depth(const char *pattern)
{
    g_autofree char *tidy = pattern_tidy(pattern);
    size_t literal = strcspn(tidy, WILDCARDS);
    guint depth = 0;
    for (size_t i = 0; i < literal; i++)
        if (tidy[i] == '/')
            depth++;
    bool has_wildcard = tidy[literal] != '\0';
    if (literal > 0 && !has_wildcard)
        depth++;
    return depth;
}

bool pattern_names(const char *pattern, const char *name)
{
    g_autofree char *tidy = pattern_tidy(pattern);
    g_autofree char *bare = notebook_name(tidy);
    return g_ascii_strcasecmp(tidy, name) == 0 || g_ascii_strcasecmp(bare, name) == 0;
}

// The names that could match: those at or below the longest start of the pattern that exists.
static const GPtrArray *narrow(const ProjectNames *project, const char *tidy)
{
    g_autofree char *lower = g_ascii_strdown(tidy, -1);
    g_autofree char *key = g_hash_table_contains(project->under, lower) ? g_strdup(lower) : notebook_name(lower);
    do {
        const GPtrArray *names = g_hash_table_lookup(project->under, key);
        if (names)
            return names;
    } while (path_cut_last_part(key));
    return project->names;
}

static bool is_at_or_below(const char *name, const char *path)
{
    if (!g_str_has_prefix(name, path))
        return false;
    char next = name[strlen(path)];
    return next == '/' || next == '\0';
}

GPtrArray *project_names_match(const ProjectNames *project, const char *pattern)
{
    g_autofree char *tidy = pattern_tidy(pattern);
    const GPtrArray *possible = narrow(project, tidy);
    GPtrArray *matches = g_ptr_array_new();
    // The exact spelling wins, so that "load" does not also run "Load".
    FOR_EACH (char, name, possible)
        if (is_at_or_below(name, tidy))
            g_ptr_array_add(matches, name);
    if (matches->len > 0)
        return matches;
    FOR_EACH (char, name, possible)
        if (notebook_matches(tidy, name))
            g_ptr_array_add(matches, name);
    return matches;
}
