// Any code is scanned within the limits, and what is found is spelt as scan.h promises.
// The input is a notebook without its header, which may also %run itself as ./helper.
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GString) text = g_string_new("# Databricks notebook source\n");
    g_string_append_len(text, (const char *)data, (gssize)size);
    g_autoptr(GBytes) content = g_bytes_new(text->str, text->len);
    g_autoptr(Notebook) notebook = notebook_parse(content, NULL);
    if (!notebook)
        return 0;
    g_autoptr(GHashTable) notebooks = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(notebooks, "helper", notebook);
    g_autoptr(Scanner) scanner = scanner_new(&(ScanProject){"/Shop"});
    g_autoptr(Scan) scan = scan_notebook(scanner, notebook, "main", &(ScanContext){"/Shop", notebooks});
    FOR_EACH (const Access, access, scan->accesses)
        check_access(access);
    g_assert_true(!scan->barrier || (scan->barrier_line > 1 && g_utf8_validate(scan->barrier, -1, NULL)));
    g_assert_true(scan->acts || !scan->writes_data);
    return 0;
}
