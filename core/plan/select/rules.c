#include "plan/select/rules.h"

#include "base/each.h"
#include "base/text.h"
#include "plan/select/layers.h"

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
