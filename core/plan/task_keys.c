#include "plan/task_keys.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/graph/task_values.h"
#include "plan/multimap.h"

#define MOST_NAMED 10
#define MOST_WARNINGS 20

typedef struct {
    Plan *plan;
    const GPtrArray *candidates;
    const ProjectNames *project;
    const char *overlay;
    bool is_local;
    GHashTable *asked_by; // by a setter: the first Candidate that reads it under the key that its step has
    guint warnings;
} KeySettling;

static char *lines_to_paste(const KeySettling *settling, const char *notebook, const char *task_key)
{
    g_autoptr(cJSON) text = cJSON_CreateString(notebook); // a JSON string is also a YAML one
    g_autofree char *quoted = json_print(text);
    return g_strdup_printf("merge this into %s:\n\ndatabricks:\n  notebooks:\n    %s: {task_key: \"%s\"}",
                           settling->overlay, quoted, task_key);
}

static char *explain_not_selected(const char *setter)
{
    return g_strdup_printf("%s is not selected. Task values exist only within one run, so select it too.", setter);
}

// A notebook of the project that is no candidate and that the key names, or NULL.
static const char *find_outsider(const KeySettling *settling, const char *task_key)
{
    g_autoptr(GHashTable) by_notebook = candidates_by_notebook(settling->candidates);
    FOR_EACH (const char, name, settling->project->names) {
        if (g_hash_table_contains(by_notebook, name))
            continue;
        g_autofree char *usual_key = task_key_for(name);
        if (key_names_notebook(task_key, name) || streq(task_key, usual_key))
            return name;
    }
    return NULL;
}

static char *explain_unknown(const KeySettling *settling, const Candidate *reader, const ValueNeed *need)
{
    if (!task_key_is_valid(need->task_key))
        return g_strdup("no task can have that key. A key has only letters, digits, dashes and underscores.");
    const char *outsider = find_outsider(settling, need->task_key);
    if (outsider)
        return explain_not_selected(outsider);
    const char *likely = NULL;
    FOR_EACH (const Candidate, other, settling->candidates)
        if (!likely && other != reader && need->name && candidate_sets_value(other, need->name))
            likely = other->notebook;
    g_autofree char *lines = lines_to_paste(settling, likely ? likely : "NOTEBOOK", need->task_key);
    return g_strdup_printf("no selected notebook has that name or task_key. Select the one that is meant and, unless "
                           "that is its file's name, %s",
                           lines);
}

static char *explain_ambiguous(const KeySettling *settling, const ValueNeed *need)
{
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    FOR_EACH (const Candidate, setter, need->setters)
        g_ptr_array_add(ids, setter->id);
    g_autofree char *names = text_join(ids, ", ", MOST_NAMED);
    const Candidate *first = need->setters->pdata[0];
    if (first->values) {
        g_autofree char *key = task_key_for(first->id);
        return g_strdup_printf("that could be any of %s. Ask for one step by its own key, such as '%s'.", names, key);
    }
    g_autofree char *lines = lines_to_paste(settling, first->notebook, need->task_key);
    return g_strdup_printf("that could be any of %s. With the name of the one that is meant, %s", names, lines);
}

// Whether the setter runs before the reader, or is the reader, and can have the key.
static bool can_be_met(const KeySettling *settling, const Candidate *reader, const ValueNeed *need)
{
    const Candidate *setter = value_need_setter(need);
    if (!setter || !setter->selected || setter->position > reader->position)
        return false;
    return !g_hash_table_contains(settling->asked_by, setter) || streq(setter->step->task_key, need->task_key);
}

// Why a need can't be met, with the fix.
static char *explain(const KeySettling *settling, const Candidate *reader, const ValueNeed *need)
{
    if (need->setters->len == 0)
        return explain_unknown(settling, reader, need);
    const Candidate *setter = value_need_setter(need);
    if (!setter)
        return explain_ambiguous(settling, need);
    if (!setter->selected)
        return explain_not_selected(setter->id);
    if (setter->position > reader->position)
        return g_strdup_printf("%s runs after it. Put that first: by its number, in pipeline_order, on the command "
                               "line or with depends_on.",
                               setter->id);
    const Candidate *other = g_hash_table_lookup(settling->asked_by, setter);
    return g_strdup_printf("%s reads from %s as '%s', and a task has only one key. Use the same key in both.",
                           other->id, setter->id, setter->step->task_key);
}

static bool report_unmet(KeySettling *settling, const Candidate *reader, const ValueNeed *need, GError **error)
{
    bool only_warns = need->caught || settling->is_local;
    if (only_warns && settling->warnings >= MOST_WARNINGS) {
        settling->warnings++;
        return true;
    }
    g_autofree char *reason = explain(settling, reader, need);
    g_autofree char *message =
        g_strdup_printf("%s reads from the task '%s' (%s%s), but %s", reader->id, need->task_key, need->origin,
                        need->caught ? ", where it catches the error" : "", reason);
    if (!only_warns)
        return fail(error, ERROR_USAGE, "%s", message);
    settling->warnings++;
    g_ptr_array_add(settling->plan->warnings, g_steal_pointer(&message));
    return true;
}

// A read whose error is caught must not take the key from one that would fail, so the two kinds are met in turn.
static bool meet_needs(KeySettling *settling, const GPtrArray *readers, bool caught, GError **error)
{
    FOR_EACH (Candidate, reader, readers) {
        FOR_EACH (const ValueNeed, need, reader->value_needs) {
            if (!need->task_key || need->caught != caught)
                continue;
            if (!can_be_met(settling, reader, need)) {
                if (!report_unmet(settling, reader, need, error))
                    return false;
                continue;
            }
            Candidate *setter = value_need_setter(need);
            text_assign(&setter->step->task_key, need->task_key);
            if (!g_hash_table_contains(settling->asked_by, setter))
                g_hash_table_insert(settling->asked_by, setter, reader);
        }
    }
    return true;
}

static bool has_unknown_key(const Candidate *reader)
{
    FOR_EACH (const ValueNeed, need, reader->value_needs)
        if (!need->task_key)
            return true;
    return false;
}

// A key that is worked out at run time is most likely a file's name.
static void name_after_files(const KeySettling *settling, const GPtrArray *setters)
{
    g_autoptr(GHashTable) claims = multimap_new();
    FOR_EACH (Step, step, settling->plan->steps)
        multimap_add(claims, step->task_key, step);
    FOR_EACH (const Candidate, setter, setters)
        multimap_add(claims, notebook_file_name(setter->notebook), setter->step);
    FOR_EACH (const Candidate, setter, setters) {
        const char *file = notebook_file_name(setter->notebook);
        const GPtrArray *claimants = g_hash_table_lookup(claims, file);
        bool key_is_fixed = setter->task_key || g_hash_table_contains(settling->asked_by, setter);
        if (!key_is_fixed && claimants->len == 1 && task_key_is_valid(file))
            text_assign(&setter->step->task_key, file);
    }
}

// The selected candidates that set a value and come before a reader whose key is unknown.
static GPtrArray *find_possible_setters(const GPtrArray *candidates, const GPtrArray *readers)
{
    guint end = 0;
    FOR_EACH (const Candidate, reader, readers)
        if (has_unknown_key(reader))
            end = reader->position;
    GPtrArray *setters = g_ptr_array_new();
    FOR_EACH (Candidate, candidate, candidates)
        if (candidate->position < end && candidate->selected && candidate_sets_value(candidate, ""))
            g_ptr_array_add(setters, candidate);
    return setters;
}

static void list_sources(const KeySettling *settling, const Candidate *reader, GPtrArray *possible_setters)
{
    g_autoptr(GPtrArray) sources = g_ptr_array_new();
    if (has_unknown_key(reader))
        g_ptr_array_extend(sources, possible_setters, NULL, NULL);
    guint in_order = sources->len;
    FOR_EACH (const ValueNeed, need, reader->value_needs)
        if (can_be_met(settling, reader, need))
            g_ptr_array_add(sources, value_need_setter(need));
    if (sources->len > in_order)
        candidates_sort_unique(sources);
    FOR_EACH (const Candidate, source, sources)
        if (source->position < reader->position)
            g_ptr_array_add(reader->step->value_sources, source->step);
}

bool task_keys_settle(Plan *plan, const GPtrArray *candidates, const ProjectNames *project, const Settings *settings,
                      GError **error)
{
    g_autoptr(GPtrArray) readers = g_ptr_array_new();
    FOR_EACH (Candidate, candidate, candidates)
        if (candidate->selected && candidate->value_needs)
            g_ptr_array_add(readers, candidate);
    if (readers->len == 0)
        return true;
    g_autoptr(GHashTable) asked_by = g_hash_table_new(NULL, NULL);
    KeySettling settling = {plan, candidates, project, settings_overlay_path(settings), .asked_by = asked_by};
    if (!settings_local_engine(settings, &settling.is_local, error))
        return false;
    if (!meet_needs(&settling, readers, false, error) || !meet_needs(&settling, readers, true, error))
        return false;
    if (settling.warnings > MOST_WARNINGS)
        g_ptr_array_add(plan->warnings,
                        g_strdup_printf("%u more task values will not arrive", settling.warnings - MOST_WARNINGS));

    g_autoptr(GPtrArray) possible_setters = find_possible_setters(candidates, readers);
    name_after_files(&settling, possible_setters);
    FOR_EACH (const Candidate, reader, readers)
        list_sources(&settling, reader, possible_setters);
    return true;
}
