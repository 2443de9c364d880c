// Whatever `bundle deploy` has left as its state, a reference to a resource gives a text or an error.
#include "bundle/config/load.h"
#include "bundle/config/merge.h"
#include "bundle/references/state.h"

#include <string.h>

static const char *const references[] = {"jobs.a.id", "jobs.a.tasks.0.task_key", "jobs.a.schedule.timezone_id",
                                         "volumes.a.volume_path", "postgres_branches.a.id"};

static void ask_everything(const Bundle *bundle, cJSON *deployed)
{
    Api unused = {0}; // since the state counts as read
    g_autoptr(Resolver) resolver = resolver_new(bundle, &unused, NULL);
    resolver->deployed = deployed;
    for (size_t i = 0; i < G_N_ELEMENTS(references); i++) {
        g_auto(GStrv) parts = g_strsplit(references[i], ".", -1);
        g_autoptr(GError) error = NULL;
        const YamlNode *value = state_value(resolver, parts, references[i], bundle->config, &error);
        g_assert_true(value ? value->text && !error : error != NULL);
    }
    g_autoptr(cJSON) job = NULL;
    g_assert_true(state_find_job(resolver, "a", &job, NULL));
}

int LLVMFuzzerTestOneInput(const char *data, size_t size)
{
    g_autoptr(cJSON) state = json_parse(data, size);
    if (!cJSON_IsObject(state))
        return 0;
    const char *yaml = "resources: {jobs: {a: {tasks: []}}, volumes: {a: {}}, postgres_branches: {a: {}}}";
    g_autoptr(GBytes) content = g_bytes_new_static(yaml, strlen(yaml));
    g_autoptr(Tree) tree = tree_parse("databricks.yml", content, NULL);
    g_autoptr(Bundle) bundle = bundle_new("/nonexistent", "databricks.yml");
    merge_members(bundle->nodes, bundle->config, tree_root(tree));
    bundle->target = "dev";
    ask_everything(bundle, state_resources(state, NULL));
    ask_everything(bundle, state_resources(NULL, state));
    return 0;
}
