// The values of --each are distinct and within the limit, and globs can be asked about any path. Each line of the input
// is a glob, and also a path to match.
#include "base/each.h"
#include "project/globs.h"
#include "settings/backfill_values.h"

#include <string.h>

#define MOST_PATHS 4

static void read_each(const char *values)
{
    if (*values == '@') // that names a file
        return;
    g_autofree char *text = g_strconcat("day=", values, NULL);
    g_auto(Backfill) backfill = {0};
    g_autoptr(GError) error = NULL;
    bool ok = backfill_parse(text, &backfill, &error);
    g_assert_true(ok == !error);
    if (!ok)
        return;
    g_assert_cmpuint(backfill.values->len, <=, MOST_BACKFILL_VALUES);
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (char, value, backfill.values)
        g_assert_true(*value && g_hash_table_add(seen, value));
}

static void match_globs(const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autoptr(GPtrArray) globs = g_ptr_array_new();
    for (char **line = lines; *line; line++)
        g_ptr_array_add(globs, *line);
    for (guint i = 0; i < MIN(globs->len, MOST_PATHS); i++) {
        bool is_covered = globs_cover(globs, lines[i]);
        g_assert_true(is_covered || !globs_match(globs, lines[i]));
        bool is_reached = globs_reach_into(globs, lines[i], false);
        g_assert_true(is_reached || !globs_reach_into(globs, lines[i], true));
    }
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? data : "", size);
    read_each(text);
    match_globs(text);
    return 0;
}
