// Any code is scanned within the limits, and what is found is spelt as scan.h promises.
// The input is a notebook without its header, which may also %run itself as ./helper. Form feeds part it from
// the texts of the modules in `module_files`.
#include "base/each.h"
#include "scan/scan.h"

#include <stdint.h>
#include <string.h>

static void check_access(const Access *access)
{
    g_assert_null(strpbrk(access->name, "\001\002"));
    g_assert_true(access->writes || !access->removes);
    g_assert_true(!access->is_path || !*access->name || *access->name == '/' || strstr(access->name, "://"));
    if (access->behind)
        FOR_EACH (const Access, hidden, access->behind)
            check_access(hidden);
}

static const char *const module_files[] = {"a.py", "pkg/__init__.py", "pkg/b.py", "src/c.py"};

static const char *read_module(void *data, const char *name)
{
    char **parts = data;
    for (guint i = 0; i < G_N_ELEMENTS(module_files) && parts[i] && parts[i + 1]; i++)
        if (strcmp(name, module_files[i]) == 0)
            return parts[i + 1];
    return NULL;
}

static void check_scan(const Scan *scan)
{
    FOR_EACH (const Access, access, scan->accesses)
        check_access(access);
    g_assert_true(!scan->barrier || (scan->barrier_line > 1 && g_utf8_validate(scan->barrier, -1, NULL)));
    g_assert_true(scan->acts || !scan->writes_data);
    FOR_EACH (const GPtrArray, group, scan->files)
        FOR_EACH (const char, name, group)
            g_assert_true(g_str_has_suffix(name, ".py"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new("# Databricks notebook source\n");
    const uint8_t *end = size ? memchr(data, '\f', size) : NULL;
    g_string_append_len(text, (const char *)data, end ? end - data : (gssize)size);
    g_autoptr(GBytes) content = g_bytes_new(text->str, text->len);
    g_autoptr(Notebook) notebook = notebook_parse(content, NULL);
    if (!notebook)
        return 0;
    g_autoptr(GHashTable) notebooks = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(notebooks, "helper", notebook);
    g_autofree char *all = g_utf8_make_valid(size ? (const char *)data : "", (gssize)size);
    g_auto(GStrv) parts = g_strsplit(all, "\f", -1);
    g_autoptr(GPtrArray) files = g_ptr_array_new();
    for (guint i = 0; i < G_N_ELEMENTS(module_files); i++)
        g_ptr_array_add(files, (char *)module_files[i]);
    g_autoptr(Scanner) scanner = scanner_new(&(ScanProject){"/Shop", files, read_module, parts});
    // The second scan gets the modules that the first has shared, which must not lead into memory that is gone.
    for (int round = 0; round < 2; round++) {
        g_autoptr(Scan) scan = scan_notebook(scanner, notebook, "main", &(ScanContext){"/Shop", notebooks});
        check_scan(scan);
    }
    return 0;
}
