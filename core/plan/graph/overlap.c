#include "plan/graph/overlap.h"

#include "base/text.h"
#include "plan/select/words.h"

#include <string.h>

// In a key, these stand in the place of a catalog or schema.
#define UNKNOWN_QUALIFIER "?"
#define ANY_QUALIFIER "*"

// The ways in which a catalog or schema is spelled in the keys. The second may be NULL.
typedef struct {
    const char *spellings[2];
} Qualifier;

static OverlapKeys keys_new(void)
{
    return (OverlapKeys){g_ptr_array_new_with_free_func(g_free), g_ptr_array_new_with_free_func(g_free)};
}

void keys_clear(OverlapKeys *keys)
{
    g_ptr_array_unref(keys->filed_under);
    g_ptr_array_unref(keys->looks_up);
}

bool qualifiers_overlap(const char *a, const char *b)
{
    return !a || !b || streq(a, b);
}

static Qualifier qualifier_to_file(const char *name)
{
    return (Qualifier){{name ? name : UNKNOWN_QUALIFIER, ANY_QUALIFIER}};
}

// A known qualifier finds its like and the unknown ones. An unknown one finds all.
static Qualifier qualifier_to_look_up(const char *name)
{
    if (!name)
        return (Qualifier){{ANY_QUALIFIER}};
    return (Qualifier){{name, UNKNOWN_QUALIFIER}};
}

static void add_combinations(GPtrArray *keys, const char *kind, Qualifier catalog, Qualifier schema, const char *name)
{
    for (size_t c = 0; c < G_N_ELEMENTS(catalog.spellings) && catalog.spellings[c]; c++)
        for (size_t s = 0; s < G_N_ELEMENTS(schema.spellings) && schema.spellings[s]; s++)
            g_ptr_array_add(keys,
                            g_strconcat(kind, " ", catalog.spellings[c], ".", schema.spellings[s], ".", name, NULL));
}

OverlapKeys keys_of_name(const char *kind, const char *catalog, const char *schema, const char *name)
{
    OverlapKeys keys = keys_new();
    add_combinations(keys.filed_under, kind, qualifier_to_file(catalog), qualifier_to_file(schema), name);
    add_combinations(keys.looks_up, kind, qualifier_to_look_up(catalog), qualifier_to_look_up(schema), name);
    return keys;
}

void keys_ignore_unknown_catalog(OverlapKeys *keys)
{
    for (guint i = keys->looks_up->len; i-- > 0;)
        if (strstr(keys->looks_up->pdata[i], " " UNKNOWN_QUALIFIER "."))
            g_ptr_array_remove_index(keys->looks_up, i);
}

char *key_of_exact_path(const char *kind, const char *path)
{
    return g_strconcat(kind, " at ", path, NULL);
}

static char *key_of_all_within(const char *kind, const char *folder)
{
    return g_strconcat(kind, " within ", folder, NULL);
}

OverlapKeys keys_of_path(const char *kind, const char *path)
{
    OverlapKeys keys = keys_new();
    g_ptr_array_add(keys.filed_under, key_of_exact_path(kind, path));
    g_ptr_array_add(keys.looks_up, key_of_all_within(kind, path));
    g_autofree char *folder = g_strdup(path);
    do {
        g_ptr_array_add(keys.filed_under, key_of_all_within(kind, folder));
        g_ptr_array_add(keys.looks_up, key_of_exact_path(kind, folder));
    } while (path_cut_last_part(folder));
    return keys;
}

OverlapKeys keys_across(const char *kind, const char *other_kind, const char *name)
{
    OverlapKeys keys = keys_new();
    g_ptr_array_add(keys.filed_under, g_strconcat(kind, " ", name, NULL));
    g_ptr_array_add(keys.looks_up, g_strconcat(other_kind, " ", name, NULL));
    return keys;
}

OverlapKeys keys_of_access(const Access *access)
{
    if (!access->is_path)
        return keys_of_name("table", access->catalog, access->schema, access->name);
    g_autofree char *path = path_tidy(access->name);
    return keys_of_path("data", path);
}

char *path_tidy(const char *path)
{
    const char *scheme_end = strstr(path, "://");
    const char *without_scheme = scheme_end ? scheme_end + strlen(":/") : path;
    GString *tidy = g_string_ascii_down(g_string_new(without_scheme));
    g_string_replace(tidy, ".blob.core.windows.net", ".dfs.core.windows.net", 1);
    return g_string_free(tidy, false);
}
