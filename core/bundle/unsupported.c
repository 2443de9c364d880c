#include "bundle/unsupported.h"

#include "base/each.h"
#include "bundle/config/load.h"
#include "bundle/config/types.h"
#include "bundle/references/resolver.h"

static bool has_wheel_task(const YamlNode *declared)
{
    const YamlNode *tasks = node_get(declared, "tasks");
    if (tasks && tasks->children)
        FOR_EACH (const YamlNode, task, tasks->children)
            if (node_get(task, "python_wheel_task"))
                return true;
    return false;
}

static void warn_of_scripts(DeclaredJob *job, const YamlNode *scripts)
{
    if (!scripts || scripts->kind != NODE_MAP)
        return;
    FOR_EACH (const YamlNode, script, scripts->children)
        g_ptr_array_add(job->warnings, g_strdup_printf("%s:%d: the script '%s' is not run. If the job needs what it "
                                                       "does, run it yourself.",
                                                       script->file, script->line, script->key));
}

bool unsupported_check(DeclaredJob *job, const YamlNode *declared, GError **error)
{
    const Bundle *bundle = job->resolver->bundle;
    const YamlNode *mutators = python_setting(bundle, "mutators");
    if (mutators)
        return node_fail(mutators, error,
                         "mutators written in Python are not supported, and they may change the job '%s'. Use "
                         "`databricks bundle run`.",
                         job->key);
    const YamlNode *wrapper = node_find(bundle->config, "experimental.python_wheel_wrapper");
    if (node_is_true(wrapper) && has_wheel_task(declared))
        return node_fail(wrapper, error, "this is not supported. Runtimes from 13.1 on don't need it, so remove it.");
    warn_of_scripts(job, node_find(bundle->config, "experimental.scripts"));
    return true;
}
