#include "plan/select/names.h"

#include "base/each.h"
#include "base/text.h"
#include "notebook/references.h"
#include "plan/multimap.h"
#include "settings/settings.h"

#include <string.h>

#define WILDCARDS "*?["

static int compare_names(const void *a, const void *b)
{
    return text_compare_naturally(*(char *const *)a, *(char *const *)b);
}

static void index_name(Listing *listing, char *name)
{
    g_autofree char *key = g_ascii_strdown(name, -1);
    for (char *end = key + strlen(key); end; end = strrchr(key, '/')) {
        *end = '\0';
        index_add(listing->under, key, name);
    }
}

Listing *listing_new(const char *root, const GPtrArray *names)
{
    Listing *listing = g_new(Listing, 1);
    listing->root = root;
    listing->names = g_ptr_array_new();
    listing->under = index_new();
    FOR_EACH (char, name, names)
        if (*name != '/')
            g_ptr_array_add(listing->names, name);
    g_ptr_array_sort(listing->names, compare_names);
    FOR_EACH (char, name, listing->names)
        index_name(listing, name);
    return listing;
}

void listing_free(Listing *listing)
{
    g_ptr_array_unref(listing->names);
    g_hash_table_unref(listing->under);
    g_free(listing);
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
    guint depth = literal > 0 && !tidy[literal];
    for (size_t i = 0; i < literal; i++)
        depth += tidy[i] == '/';
    return depth;
}

bool pattern_names(const char *pattern, const char *name)
{
    g_autofree char *tidy = pattern_tidy(pattern);
    g_autofree char *bare = notebook_name(tidy);
    return g_ascii_strcasecmp(tidy, name) == 0 || g_ascii_strcasecmp(bare, name) == 0;
}

// The names that could match: those at or below the longest start of the pattern that exists.
static const GPtrArray *narrow(const Listing *listing, const char *tidy)
{
    g_autofree char *lower = g_ascii_strdown(tidy, -1);
    g_autofree char *key = g_hash_table_contains(listing->under, lower) ? g_strdup(lower) : notebook_name(lower);
    for (char *end = key + strlen(key); end; end = strrchr(key, '/')) {
        *end = '\0';
        const GPtrArray *names = g_hash_table_lookup(listing->under, key);
        if (names)
            return names;
    }
    return listing->names;
}

static bool is_at_or_below(const char *name, const char *path)
{
    return g_str_has_prefix(name, path) && (name[strlen(path)] == '/' || !name[strlen(path)]);
}

GPtrArray *listing_match(const Listing *listing, const char *pattern)
{
    g_autofree char *tidy = pattern_tidy(pattern);
    const GPtrArray *possible = narrow(listing, tidy);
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
