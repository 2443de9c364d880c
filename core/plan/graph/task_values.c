#include "plan/graph/task_values.h"

#include "base/each.h"
#include "base/text.h"
#include "plan/multimap.h"
#include "plan/select/words.h"

#include <string.h>

// The candidates, by the task keys that could stand for them. The first three are multimaps to Candidate.
typedef struct {
    GHashTable *by_given_key, *by_usual_key, *by_file_name;
    GHashTable *other_file_names; // of the project's notebooks that are no candidates
} KeyIndex;

const char *notebook_file_name(const char *notebook)
{
    const char *slash = strrchr(notebook, '/');
    return slash ? slash + 1 : notebook;
}

bool key_names_notebook(const char *task_key, const char *notebook)
{
    const char *file = notebook_file_name(notebook);
    return streq(task_key, file) || streq(task_key, name_without_number(file));
}

static void index_candidate(KeyIndex *index, Candidate *candidate)
{
    if (candidate->task_key) {
        multimap_add(index->by_given_key, candidate->task_key, candidate);
        return;
    }
    g_autofree char *usual_key = task_key_for(candidate->id);
    multimap_add(index->by_usual_key, usual_key, candidate);
    const char *file = notebook_file_name(candidate->notebook);
    multimap_add(index->by_file_name, file, candidate);
    if (name_is_numbered(file))
        multimap_add(index->by_file_name, name_without_number(file), candidate);
}

static KeyIndex key_index_new(const GPtrArray *candidates, const ProjectNames *project)
{
    KeyIndex index = {multimap_new(), multimap_new(), multimap_new(), g_hash_table_new(g_str_hash, g_str_equal)};
    FOR_EACH (Candidate, candidate, candidates)
        index_candidate(&index, candidate);
    g_autoptr(GHashTable) by_notebook = candidates_by_notebook(candidates);
    FOR_EACH (const char, name, project->names) {
        if (g_hash_table_contains(by_notebook, name))
            continue;
        const char *file = notebook_file_name(name);
        g_hash_table_add(index.other_file_names, (char *)file);
        g_hash_table_add(index.other_file_names, (char *)name_without_number(file));
    }
    return index;
}

static void key_index_clear(KeyIndex *index)
{
    g_hash_table_unref(index->by_given_key);
    g_hash_table_unref(index->by_usual_key);
    g_hash_table_unref(index->by_file_name);
    g_hash_table_unref(index->other_file_names);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(KeyIndex, key_index_clear)

// How well a notebook with the right file name fits a need, from worst to best.
typedef enum { FIT_NONE, FIT_ITSELF, FIT_BY_NAME, FIT_MAY_SET, FIT_SETS_OTHERS, FIT_SETS_IT } SetterFit;

static SetterFit fit_of(const KeyIndex *index, const Candidate *reader, const ValueNeed *need, const Candidate *setter)
{
    if (!need->name)
        return setter == reader ? FIT_ITSELF : FIT_BY_NAME;
    if (candidate_sets_value(setter, need->name))
        return FIT_SETS_IT;
    if (setter == reader)
        return setter->scan ? FIT_NONE : FIT_ITSELF;
    if (setter->barrier)
        return FIT_MAY_SET;
    // It does not set the value, so a namesake that is not in this run is more likely to be meant.
    if (g_hash_table_contains(index->other_file_names, need->task_key))
        return FIT_NONE;
    return candidate_sets_value(setter, "") ? FIT_SETS_OTHERS : FIT_BY_NAME;
}

// Layers often have notebooks of the same name, such as bronze/orders and silver/orders. Only the best fits count.
static void find_by_file_name(const KeyIndex *index, const Candidate *reader, ValueNeed *need)
{
    const GPtrArray *namesakes = g_hash_table_lookup(index->by_file_name, need->task_key);
    if (!namesakes)
        return;
    SetterFit best = FIT_ITSELF;
    FOR_EACH (Candidate, setter, namesakes) {
        SetterFit fit = fit_of(index, reader, need, setter);
        if (fit > best) {
            best = fit;
            g_ptr_array_set_size(need->setters, 0);
        }
        if (fit == best)
            g_ptr_array_add(need->setters, setter);
    }
}

// The rest of the pipeline, which does not run, must not make a key ambiguous that is clear among the selected steps.
static void prefer_selected(GPtrArray *setters)
{
    g_autoptr(GPtrArray) selected = g_ptr_array_new();
    FOR_EACH (Candidate, setter, setters)
        if (setter->selected)
            g_ptr_array_add(selected, setter);
    if (selected->len == 0)
        return;
    g_ptr_array_set_size(setters, 0);
    g_ptr_array_extend(setters, selected, NULL, NULL);
}

static void find_setters(const KeyIndex *index, const Candidate *reader, ValueNeed *need)
{
    g_ptr_array_set_size(need->setters, 0);
    if (!need->task_key || !task_key_is_valid(need->task_key))
        return;
    multimap_collect(index->by_given_key, need->task_key, need->setters);
    if (need->setters->len == 0)
        multimap_collect(index->by_usual_key, need->task_key, need->setters);
    if (need->setters->len == 0)
        find_by_file_name(index, reader, need);
    prefer_selected(need->setters);
}

static bool any_has_value_needs(const GPtrArray *candidates)
{
    FOR_EACH (const Candidate, candidate, candidates)
        if (candidate->value_needs)
            return true;
    return false;
}

void task_values_resolve(const GPtrArray *candidates, const ProjectNames *project)
{
    if (!any_has_value_needs(candidates))
        return;
    g_auto(KeyIndex) index = key_index_new(candidates, project);
    FOR_EACH (const Candidate, reader, candidates)
        if (reader->value_needs)
            FOR_EACH (ValueNeed, need, reader->value_needs)
                find_setters(&index, reader, need);
}

Candidate *value_need_setter(const ValueNeed *need)
{
    return need->setters->len == 1 ? need->setters->pdata[0] : NULL;
}

// `setters` holds nodes (guint). Once they are many, one join takes their place.
static void add_edges_from_all(Graph *graph, GArray *setters, guint reader)
{
    if (setters->len > MOST_WITHOUT_JOIN) {
        guint join = graph_add_join(graph);
        for (guint i = 0; i < setters->len; i++)
            graph_add_edge(graph, g_array_index(setters, guint, i), join, REASON_JOIN);
        g_array_set_size(setters, 0);
        g_array_append_val(setters, join);
    }
    for (guint i = 0; i < setters->len; i++)
        graph_add_edge(graph, g_array_index(setters, guint, i), reader, REASON_DATA);
}

static void add_edges_into(Graph *graph, const Candidate *reader, GArray *earlier_setters)
{
    FOR_EACH (const ValueNeed, need, reader->value_needs) {
        const Candidate *setter = value_need_setter(need);
        if (!need->task_key)
            add_edges_from_all(graph, earlier_setters, reader->position);
        else if (setter && setter->position < reader->position)
            graph_add_edge(graph, setter->position, reader->position, REASON_DATA);
    }
}

void task_values_add_edges(Graph *graph, const GPtrArray *candidates)
{
    g_autoptr(GArray) earlier_setters = g_array_new(false, false, sizeof(guint));
    FOR_EACH (const Candidate, candidate, candidates) {
        if (candidate->value_needs)
            add_edges_into(graph, candidate, earlier_setters);
        if (candidate_sets_value(candidate, ""))
            g_array_append_val(earlier_setters, candidate->position);
    }
}
