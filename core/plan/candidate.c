#include "plan/candidate.h"

#include "base/each.h"
#include "base/text.h"
#include "plan/multimap.h"

#include <string.h>

Candidate *candidate_new(const char *notebook)
{
    Candidate *candidate = g_new0(Candidate, 1);
    candidate->id = g_strdup(notebook);
    candidate->notebook = g_strdup(notebook);
    return candidate;
}

void candidate_free(Candidate *candidate)
{
    g_free(candidate->id);
    g_free(candidate->notebook);
    g_free(candidate->barrier);
    g_free(candidate->unclear_role);
    g_clear_pointer(&candidate->declared_needs, g_ptr_array_unref);
    cJSON_Delete(candidate->values);
    g_clear_error(&candidate->bad_for_each);
    g_free(candidate->task_key);
    g_clear_pointer(&candidate->value_needs, g_ptr_array_unref);
    g_free(candidate);
}

const char *candidate_suffix(const Candidate *candidate)
{
    return candidate->id + strlen(candidate->notebook);
}

static void value_need_free(ValueNeed *need)
{
    g_free(need->task_key);
    g_free(need->name);
    g_free(need->origin);
    g_ptr_array_unref(need->setters);
    g_free(need);
}

void candidate_add_value_need(Candidate *candidate, const char *task_key, const char *name, const char *origin,
                              bool caught)
{
    if (!candidate->value_needs)
        candidate->value_needs = g_ptr_array_new_with_free_func((GDestroyNotify)value_need_free);
    ValueNeed *need = g_new(ValueNeed, 1);
    *need = (ValueNeed){g_strdup(task_key), g_strdup(name), g_strdup(origin), caught, g_ptr_array_new()};
    g_ptr_array_add(candidate->value_needs, need);
}

bool candidate_sets_value(const Candidate *candidate, const char *name)
{
    if (!candidate->scan)
        return false;
    FOR_EACH (const char, set, candidate->scan->values_set)
        if (!*name || !*set || streq(set, name))
            return true;
    return false;
}

void candidates_number(const GPtrArray *candidates)
{
    guint position = 0;
    FOR_EACH (Candidate, candidate, candidates)
        candidate->position = position++;
}

GHashTable *candidates_by_notebook(const GPtrArray *candidates)
{
    GHashTable *by_notebook = multimap_new();
    FOR_EACH (Candidate, candidate, candidates)
        multimap_add(by_notebook, candidate->notebook, candidate);
    return by_notebook;
}

int candidates_compare_positions(const void *a, const void *b)
{
    const Candidate *first = *(Candidate *const *)a, *second = *(Candidate *const *)b;
    return (int)first->position - (int)second->position;
}

void candidates_sort_unique(GPtrArray *candidates)
{
    g_ptr_array_sort(candidates, candidates_compare_positions);
    guint kept = 0;
    for (guint i = 0; i < candidates->len; i++)
        if (kept == 0 || candidates->pdata[kept - 1] != candidates->pdata[i])
            candidates->pdata[kept++] = candidates->pdata[i];
    g_ptr_array_set_size(candidates, (int)kept);
}
