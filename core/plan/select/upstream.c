#include "plan/select/upstream.h"

#include "base/each.h"

void upstream_trim(Draft *pipeline, const GPtrArray *selected)
{
    guint last_group = 0;
    FOR_EACH (const Candidate, candidate, selected) {
        const Candidate *in_pipeline = draft_find(pipeline, candidate->notebook);
        if (!in_pipeline || in_pipeline->order_unknown)
            return;
        last_group = MAX(last_group, in_pipeline->group);
    }
    for (guint i = pipeline->candidates->len; i-- > 0;) {
        const Candidate *candidate = pipeline->candidates->pdata[i];
        if (candidate->group > last_group && !candidate->order_unknown)
            draft_remove(pipeline, i);
    }
}

static GHashTable *index_by_id(const GPtrArray *candidates)
{
    GHashTable *by_id = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Candidate, candidate, candidates)
        g_hash_table_insert(by_id, candidate->id, candidate);
    return by_id;
}

// Appends the pipeline's candidates from `start` to before `end` that are not selected and whose order is known.
static void add_unselected(GPtrArray *merged, const GPtrArray *pipeline, guint start, guint end, GHashTable *selected)
{
    for (guint position = start; position < end; position++) {
        Candidate *candidate = pipeline->pdata[position];
        if (!candidate->order_unknown && !g_hash_table_contains(selected, candidate->id))
            g_ptr_array_add(merged, candidate);
    }
}

GPtrArray *upstream_merge(const GPtrArray *selected, const GPtrArray *pipeline)
{
    g_autoptr(GHashTable) selected_by_id = index_by_id(selected);
    g_autoptr(GHashTable) pipeline_by_id = index_by_id(pipeline);
    GPtrArray *merged = g_ptr_array_new();
    FOR_EACH (Candidate, candidate, pipeline)
        if (candidate->order_unknown && !g_hash_table_contains(selected_by_id, candidate->id))
            g_ptr_array_add(merged, candidate);
    guint added = 0;
    FOR_EACH (Candidate, candidate, selected) {
        const Candidate *in_pipeline = g_hash_table_lookup(pipeline_by_id, candidate->id);
        guint position = in_pipeline && !in_pipeline->order_unknown ? in_pipeline->position : pipeline->len;
        add_unselected(merged, pipeline, added, position, selected_by_id);
        added = MAX(added, position);
        g_ptr_array_add(merged, candidate);
    }
    add_unselected(merged, pipeline, added, pipeline->len, selected_by_id);
    return merged;
}
