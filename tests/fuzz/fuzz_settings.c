// Whatever passes the schema, as an overlay or as project.yaml, can be asked for every setting.
#include "base/each.h"
#include "settings/blocks.h"
#include "settings/describe.h"
#include "settings/schema.h"

#include <stdint.h>

static void ask_everything(const Settings *settings)
{
    g_auto(Rules) rules = {0};
    settings_rules(settings, &rules, NULL);
    g_auto(SourceSettings) sources = {0};
    settings_sources(settings, &sources, NULL);
    RunSettings run = {0};
    g_autoptr(GError) error = NULL;
    bool ok = settings_for_notebook(settings, "bronze/a", NULL, &run, &error);
    g_assert_true(ok == !error);
    run_settings_clear(&run);
    g_autoptr(GPtrArray) for_each G_GNUC_UNUSED = settings_for_each(settings, "bronze/a", NULL);
    g_free(settings_workspace_path(settings, NULL, NULL));
    g_ptr_array_unref(settings_environments(settings));
    cJSON_Delete(settings_describe(settings, NULL));

    g_autoptr(cJSON) submit = NULL;
    if (settings_object(settings, "submit", &submit, NULL) && submit) {
        g_autofree char *text = json_print(submit);
        g_autoptr(cJSON) again = cJSON_Parse(text);
        g_assert_nonnull(again);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) content = g_bytes_new_static(data, size);
    g_autoptr(GError) error = NULL;
    g_autoptr(Tree) tree = tree_parse("file", content, &error);
    g_assert_true(tree ? !error : g_str_has_prefix(error->message, "file:"));
    const YamlNode *root = tree_root(tree);
    if (!root)
        return 0;
    g_setenv("DATABRICKS_CONFIG_FILE", "/nonexistent", true);
    Settings settings = {.root = "/nonexistent", .overlay_path = "file", .environment = root};
    schema_check_credentials(root, NULL);
    if (schema_check_overlay(root, NULL)) {
        settings.overlay = tree;
        settings.blocks[0] = node_get(root, "databricks");
    }
    if (schema_check_project(root, NULL)) {
        settings.project = tree;
        settings.blocks[2] = node_get(node_get(root, "platforms"), "databricks");
    }
    settings.entries = patterns_new();
    const YamlNode *entries = settings_node(&settings, "notebooks");
    if (entries)
        FOR_EACH (YamlNode, entry, entries->children)
            patterns_add(settings.entries, entry->key, entry);
    ask_everything(&settings);
    patterns_free(settings.entries);
    return 0;
}
