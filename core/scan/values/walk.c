#include "scan/values/walk.h"

#define DEEPEST_WALK 1500
#define STEPS_PER_TABLE 8
#define LONGEST_REASON 120

void walk_start(ScanWalk *walk)
{
    walk->arrays = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    walk->tables = g_ptr_array_new_with_free_func((GDestroyNotify)g_hash_table_unref);
    walk->assignments = g_array_new(false, false, sizeof(Assignment));
    walk->noted = walk_table(walk);
    walk->methods = walk_table(walk);
    walk->modules = walk_table(walk);
    walk->seen = g_hash_table_new(NULL, NULL);
    walk->module_folders = walk_array(walk);
    walk->shared_methods = walk_array(walk);
    walk->running = walk_array(walk);
    walk->callbacks = walk_array(walk);
}

void walk_clear(ScanWalk *walk)
{
    g_ptr_array_unref(walk->arrays);
    g_ptr_array_unref(walk->tables);
    g_array_unref(walk->assignments);
    g_hash_table_unref(walk->seen);
    pool_clear(&walk->pool);
}

G_GNUC_PRINTF(2, 0)
static void set_barrier(ScanWalk *walk, const char *format, va_list arguments)
{
    walk->scan->only_runs &= walk->running->len > 1;
    if (walk->scan->barrier)
        return;
    g_autofree char *text = g_strdelimit(g_strdup_vprintf(format, arguments), HOLES, '?');
    g_autofree char *reason = text_one_line(text, LONGEST_REASON);
    walk->scan->barrier_line = walk->line;
    walk->scan->barrier = walk->frame.helper
                              ? g_strdup_printf("%s (in %s, line %d)", reason, walk->frame.helper, walk->helper_line)
                              : g_steal_pointer(&reason);
}

void note_barrier(ScanWalk *walk, const char *format, ...)
{
    walk->scan->any_file = true;
    va_list arguments;
    va_start(arguments, format);
    set_barrier(walk, format, arguments);
    va_end(arguments);
}

void note_data_barrier(ScanWalk *walk, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    set_barrier(walk, format, arguments);
    va_end(arguments);
}

bool walk_may_change(ScanWalk *walk, const ScanModule *owner)
{
    if (!owner || owner == walk->owner)
        return true;
    walk->needs_own_modules = true;
    walk->budget = 0;
    return false;
}

bool walk_spend(ScanWalk *walk, guint64 steps)
{
    walk->steps += steps;
    if (walk->steps > walk->budget)
        note_lost_track(walk, "takes too many steps to follow");
    return walk->steps <= walk->budget;
}

bool walk_descend(ScanWalk *walk)
{
    if (walk->depth >= DEEPEST_WALK)
        note_lost_track(walk, "is nested too deeply to follow");
    bool allowed = walk_spend(walk, 1) && walk->depth < DEEPEST_WALK;
    walk->depth += allowed;
    return allowed;
}

void walk_to_line(ScanWalk *walk, int line)
{
    *(walk->frame.helper ? &walk->helper_line : &walk->line) = line;
}

GPtrArray *walk_array(ScanWalk *walk)
{
    GPtrArray *array = g_ptr_array_new();
    g_ptr_array_add(walk->arrays, array);
    walk->steps++;
    return array;
}

GHashTable *walk_table(ScanWalk *walk)
{
    GHashTable *table = g_hash_table_new(g_str_hash, g_str_equal);
    g_ptr_array_add(walk->tables, table);
    walk->steps += STEPS_PER_TABLE;
    return table;
}

const char *walk_text(ScanWalk *walk, const char *text, gsize length)
{
    walk->steps += length / BYTES_PER_STEP;
    return pool_text(&walk->pool, text, length);
}

const char *walk_join(ScanWalk *walk, const char *first, const char *separator, const char *second)
{
    gsize size = strlen(first) + strlen(separator) + strlen(second) + 1;
    char *joined = pool_take(&walk->pool, size);
    g_stpcpy(g_stpcpy(g_stpcpy(joined, first), separator), second);
    walk->steps += size / BYTES_PER_STEP;
    return joined;
}
