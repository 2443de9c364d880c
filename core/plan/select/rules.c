#include "plan/select/rules.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/select/layers.h"
#include "plan/select/step_ids.h"

#include <string.h>

static void make_relative(Value *pattern, const char *root)
{
    g_autofree char *relative = pattern_relative(pattern->text, root);
    text_assign(&pattern->text, relative);
}

static void make_all_relative(const GPtrArray *patterns, const char *root)
{
    if (!patterns)
        return;
    FOR_EACH (Value, pattern, patterns)
        make_relative(pattern, root);
}

void rules_make_relative(const Rules *rules, const char *root)
{
    make_all_relative(rules->pipeline_order, root);
    make_all_relative(rules->layers, root);
    make_all_relative(rules->skip, root);
    if (!rules->depends_on)
        return;
    FOR_EACH (Dependency, dependency, rules->depends_on) {
        make_relative(&dependency->glob, root);
        make_all_relative(dependency->needs, root);
    }
}

static bool refuse_step_ids(const char *setting, const GPtrArray *globs, const ProjectNames *project, GError **error)
{
    if (!globs)
        return true;
    FOR_EACH (const Value, glob, globs) {
        g_auto(StepPattern) step = step_pattern_split(glob->text, project);
        if (*step.suffix)
            return fail(error, ERROR_CONFIG,
                        "%s: %s: '%s' is one step of a for_each, and this setting is for whole notebooks. Name the "
                        "notebook, or take the value out of its for_each.",
                        glob->origin, setting, glob->text);
    }
    return true;
}

bool rules_check_patterns(const Rules *rules, const ProjectNames *project, GError **error)
{
    return refuse_step_ids("notebooks", rules->notebooks, project, error) &&
           refuse_step_ids("skip", rules->skip, project, error);
}

static char *describe_unused(const char *setting, const Value *glob, const ProjectNames *project)
{
    g_autofree char *suggestion = text_suggestion(glob->text, project->names);
    return g_strdup_printf("%s: %s: '%s' matches no notebook.%s", glob->origin, setting, glob->text, suggestion);
}

void rules_warn_of_unused(const Rules *rules, const ProjectNames *project, GPtrArray *warnings)
{
    if (rules->notebooks) {
        FOR_EACH (const Value, glob, rules->notebooks) {
            g_autoptr(GPtrArray) names = project_names_match(project, glob->text);
            bool may_lie_outside = *glob->text == '/';
            if (names->len == 0 && !may_lie_outside)
                g_ptr_array_add(warnings, describe_unused("notebooks", glob, project));
        }
    }
    if (rules->skip) {
        FOR_EACH (const Value, glob, rules->skip) {
            g_autoptr(GPtrArray) names = layer_or_matches(project, glob->text);
            bool is_precaution = strchr(glob->text, '*') != NULL;
            if (names->len == 0 && !is_precaution)
                g_ptr_array_add(warnings, describe_unused("skip", glob, project));
        }
    }
}
