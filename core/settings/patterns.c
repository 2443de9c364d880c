#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): glibc hides the BSD flags of fnmatch() without it
#include "settings/patterns.h"

#include "base/each.h"

#include <fnmatch.h>
#include <string.h>

typedef struct {
    const char *pattern;
    void *value;
    int position;
} PatternEntry;

struct Patterns {
    GHashTable *by_stem; // a GPtrArray of PatternEntry
    int count;
};

static int fold(char c)
{
    return c == '\\' ? '/' : g_ascii_tolower(c);
}

static bool is_source_extension(const char *text)
{
    static const char *const extensions[] = {".py", ".sql", ".scala", ".r", ".ipynb"};
    for (size_t i = 0; *text == '.' && i < G_N_ELEMENTS(extensions); i++)
        if (g_ascii_strcasecmp(text, extensions[i]) == 0)
            return true;
    return false;
}

static bool glob_matches(const char *typed, const char *name)
{
    g_autofree char *glob = g_strdelimit(g_strdup(typed), "\\", '/');
    char *extension = strrchr(glob, '.');
    if (extension && is_source_extension(extension))
        *extension = '\0';
    else if (g_str_has_suffix(glob, "/"))
        glob[strlen(glob) - 1] = '\0';
    return fnmatch(glob, name, FNM_CASEFOLD | FNM_LEADING_DIR) == 0;
}

bool notebook_matches(const char *pattern, const char *name)
{
    if (pattern[0] == '.' && fold(pattern[1]) == '/')
        pattern += 2;
    // Most pairs differ early on, and are told apart without allocating.
    size_t same = 0;
    while (pattern[same] && fold(pattern[same]) == fold(name[same]))
        same++;
    const char *rest = pattern + same;
    if (!*rest)
        return same > 0 && (!name[same] || name[same] == '/' || name[same - 1] == '/');
    if (!name[same] && is_source_extension(rest))
        return true;
    return strcspn(pattern, "*?[") <= same && glob_matches(pattern, name);
}

Patterns *patterns_new(void)
{
    Patterns *patterns = g_new0(Patterns, 1);
    patterns->by_stem = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_ptr_array_unref);
    return patterns;
}

void patterns_free(Patterns *patterns)
{
    g_hash_table_unref(patterns->by_stem);
    g_free(patterns);
}

static char *stem_of(const char *text, size_t length)
{
    return g_strdelimit(g_ascii_strdown(text, (gssize)length), "\\", '/');
}

// So that a notebook is not compared with every pattern, each is indexed by its stem: what precedes its first dot or
// its final slash. A glob could match anything, so its stem is "", which is looked up for every notebook.
void patterns_add(Patterns *patterns, const char *pattern, void *value)
{
    size_t length = strpbrk(pattern, "*?[") ? 0 : strcspn(pattern, ".");
    if (length > 0 && fold(pattern[length - 1]) == '/')
        length--;
    g_autofree char *stem = stem_of(pattern, length);
    if (!g_hash_table_contains(patterns->by_stem, stem))
        g_hash_table_insert(patterns->by_stem, g_strdup(stem), g_ptr_array_new_with_free_func(g_free));
    PatternEntry entry = {pattern, value, patterns->count++};
    g_ptr_array_add(g_hash_table_lookup(patterns->by_stem, stem), g_memdup2(&entry, sizeof entry));
}

static int by_position(const void *a, const void *b)
{
    return (*(PatternEntry *const *)a)->position - (*(PatternEntry *const *)b)->position;
}

static GPtrArray *entries_matching(const Patterns *patterns, const char *name)
{
    GPtrArray *matching = g_ptr_array_new();
    for (size_t length = 0, whole = strlen(name); length <= whole; length++) {
        if (length > 0 && length < whole && !strchr("./\\", name[length]))
            continue;
        g_autofree char *stem = stem_of(name, length);
        const GPtrArray *candidates = g_hash_table_lookup(patterns->by_stem, stem);
        if (candidates)
            FOR_EACH (PatternEntry, entry, candidates)
                if (notebook_matches(entry->pattern, name))
                    g_ptr_array_add(matching, entry);
    }
    g_ptr_array_sort(matching, by_position);
    return matching;
}

// Whether `a` matches all that `b` does, and more.
static bool is_wider(const PatternEntry *a, const PatternEntry *b)
{
    g_autofree char *first = stem_of(a->pattern, strlen(a->pattern)), *second = stem_of(b->pattern, strlen(b->pattern));
    return notebook_matches(first, second) && !notebook_matches(second, first);
}

GPtrArray *patterns_matching(const Patterns *patterns, const char *name)
{
    g_autoptr(GPtrArray) matching = entries_matching(patterns, name);
    GPtrArray *ranked = g_ptr_array_new();
    FOR_EACH (PatternEntry, entry, matching) {
        guint rank = ranked->len;
        while (rank > 0 && !is_wider(entry, ranked->pdata[rank - 1]))
            rank--;
        g_ptr_array_insert(ranked, (gint)rank, entry);
    }
    for (guint i = 0; i < ranked->len; i++)
        ranked->pdata[i] = ((PatternEntry *)ranked->pdata[i])->value;
    return ranked;
}
