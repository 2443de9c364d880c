#include "scan/values/result.h"

void access_free(void *access)
{
    Access *self = access;
    g_free(self->name);
    g_free(self->catalog);
    g_free(self->schema);
    g_clear_pointer(&self->behind, g_ptr_array_unref);
    g_free(self);
}

static void schema_change_free(void *data)
{
    SchemaChange *change = data;
    g_free(change->catalog);
    g_free(change->schema);
    g_free(change);
}

static void launch_free(void *data)
{
    Launch *launch = data;
    g_free(launch->name);
    g_free(launch);
}

static void task_value_read_free(void *data)
{
    TaskValueRead *read = data;
    g_free(read->task_key);
    g_free(read->name);
    g_free(read);
}

Scan *scan_new(void)
{
    Scan *scan = g_new0(Scan, 1);
    scan->accesses = g_ptr_array_new_with_free_func(access_free);
    scan->folders = g_ptr_array_new_with_free_func(g_free);
    scan->schemas = g_ptr_array_new_with_free_func(schema_change_free);
    scan->runs = g_ptr_array_new_with_free_func(g_free);
    scan->launches = g_ptr_array_new_with_free_func(launch_free);
    scan->widgets = g_ptr_array_new_with_free_func(g_free);
    scan->values_read = g_ptr_array_new_with_free_func(task_value_read_free);
    scan->values_set = g_ptr_array_new_with_free_func(g_free);
    scan->files = g_ptr_array_new();
    scan->unknown_imports = g_ptr_array_new_with_free_func(g_free);
    return scan;
}

void scan_free(Scan *scan)
{
    g_ptr_array_unref(scan->accesses);
    g_ptr_array_unref(scan->folders);
    g_ptr_array_unref(scan->schemas);
    g_ptr_array_unref(scan->launches);
    g_ptr_array_unref(scan->widgets);
    g_ptr_array_unref(scan->values_read);
    g_ptr_array_unref(scan->values_set);
    g_ptr_array_unref(scan->runs);
    g_ptr_array_unref(scan->files);
    g_ptr_array_unref(scan->unknown_imports);
    g_free(scan->barrier);
    g_free(scan);
}
