// Any databricks.yml either resolves, without a workspace, to settings that are valid JSON, or is a usage error. So it
// is with the plan for those settings, on their own compute and on other.
#include "../unit/planning.h"
#include "base/error.h"
#include "bundle/config/load.h"
#include "bundle/config/merge.h"
#include "bundle/job.h"
#include "bundle/overrides.h"
#include "plan/declared/declared_plan.h"

#include <stdint.h>

#define MOST_TRIED 3 // of the targets, and of each one's jobs

static void plan_job(const DeclaredJob *job)
{
    static Settings *settings;
    if (!settings)
        settings = settings_of("");
    g_autoptr(Project) project = project_new();
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    Selection selection = {none, none, .select = none, .exclude = none, .job = job->key};
    g_autoptr(GError) error = NULL;
    g_autoptr(Plan) plan = declared_plan(job, &selection, settings, NULL, &project->sources, &error);
    g_assert_true(plan ? !error : error_is(error, ERROR_USAGE));
}

static void resolve_one(const Bundle *bundle, const char *key)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(DeclaredJob) job = declared_job_resolve(bundle, NULL, key, &error);
    if (!job) {
        g_assert_true(error_is(error, ERROR_USAGE));
        return;
    }
    g_assert_no_error(error);
    g_autofree char *text = json_print(job->settings);
    g_autoptr(cJSON) again = json_parse(text, strlen(text));
    g_assert_nonnull(again);
    g_assert_cmpint(cJSON_GetArraySize(json_get(again, "tasks")), ==, job->tasks->len);
    plan_job(job);
    declared_job_move(job, strlen(text) % 2 ? &(Compute){.serverless = true} : &(Compute){.cluster = "shared"});
    declared_job_limit(job, MINUTE, 1);
    plan_job(job);
}

// It follows no `include`, and its root does not exist.
static Bundle *load(const YamlNode *top)
{
    Bundle *bundle = bundle_new("/nonexistent/bundle", "databricks.yml");
    merge_members(bundle->nodes, bundle->config, top);
    return bundle;
}

static void resolve_target(const YamlNode *top, const char *target)
{
    g_autoptr(Bundle) bundle = load(top);
    if (!bundle_select(bundle, target, NULL, NULL))
        return;
    g_autoptr(GPtrArray) keys = bundle_jobs(bundle);
    for (guint i = 0; i < MIN(keys->len, MOST_TRIED); i++)
        resolve_one(bundle, keys->pdata[i]);
    resolve_one(bundle, "a name");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autoptr(GBytes) content = g_bytes_new_static(data, size);
    g_autoptr(Tree) tree = tree_parse_last_key_wins("databricks.yml", content, NULL);
    const YamlNode *top = tree_root(tree);
    if (!top || top->kind != NODE_MAP)
        return 0;
    g_autoptr(Bundle) bundle = load(top);
    g_autoptr(GPtrArray) targets = bundle_targets(bundle);
    for (guint i = 0; i < MIN(targets->len, MOST_TRIED); i++)
        resolve_target(top, targets->pdata[i]);
    return 0;
}
