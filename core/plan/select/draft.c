#include "plan/select/draft.h"

static void entry_free(Entry *entry)
{
    g_free(entry->name);
    g_free(entry->doubt);
    g_free(entry);
}

static void left_out_free(LeftOut *left_out)
{
    g_free(left_out->name);
    g_free(left_out->reason);
    g_free(left_out);
}

Lineup *lineup_new(void)
{
    Lineup *lineup = g_new0(Lineup, 1);
    lineup->entries = g_ptr_array_new_with_free_func((GDestroyNotify)entry_free);
    lineup->by_name = g_hash_table_new(g_str_hash, g_str_equal);
    lineup->left_out = g_ptr_array_new_with_free_func((GDestroyNotify)left_out_free);
    return lineup;
}

void lineup_free(Lineup *lineup)
{
    g_hash_table_unref(lineup->by_name);
    g_ptr_array_unref(lineup->entries);
    g_ptr_array_unref(lineup->left_out);
    g_free(lineup);
}

Entry *lineup_add(Lineup *lineup, const char *name)
{
    Entry *entry = g_hash_table_lookup(lineup->by_name, name);
    if (entry)
        return entry;
    entry = g_new0(Entry, 1);
    entry->name = g_strdup(name);
    entry->group = lineup->groups;
    g_ptr_array_add(lineup->entries, entry);
    g_hash_table_insert(lineup->by_name, entry->name, entry);
    return entry;
}

void lineup_leave_out(Lineup *lineup, const char *name, const char *reason)
{
    LeftOut *left_out = g_new(LeftOut, 1);
    left_out->name = g_strdup(name);
    left_out->reason = g_strdup(reason);
    g_ptr_array_add(lineup->left_out, left_out);
}
