#include "plan/select/draft.h"

#define TEXT_BLOCK_SIZE 1024

Draft *draft_new(void)
{
    Draft *draft = g_new0(Draft, 1);
    draft->candidates = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free);
    draft->variants = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_free);
    draft->by_notebook = g_hash_table_new(g_str_hash, g_str_equal);
    draft->left_out = g_ptr_array_new_with_free_func(g_free);
    draft->texts = g_string_chunk_new(TEXT_BLOCK_SIZE);
    return draft;
}

void draft_free(Draft *draft)
{
    g_hash_table_unref(draft->by_notebook);
    g_ptr_array_unref(draft->candidates);
    g_ptr_array_unref(draft->variants);
    g_ptr_array_unref(draft->left_out);
    g_string_chunk_free(draft->texts);
    g_free(draft);
}

void draft_begin_group(Draft *draft)
{
    draft->group++;
}

Candidate *draft_add(Draft *draft, const char *notebook)
{
    Candidate *candidate = draft_find(draft, notebook);
    if (candidate)
        return candidate;
    candidate = candidate_new(notebook);
    candidate->group = draft->group;
    g_ptr_array_add(draft->candidates, candidate);
    g_hash_table_insert(draft->by_notebook, candidate->notebook, candidate);
    return candidate;
}

Candidate *draft_add_step(Draft *draft, const char *notebook, const char *suffix)
{
    Candidate *candidate = candidate_new(notebook);
    g_free(candidate->id);
    candidate->id = g_strconcat(notebook, suffix, NULL);
    candidate->group = draft->group;
    candidate->named_alone = true;
    g_ptr_array_add(draft->candidates, candidate);
    return candidate;
}

Candidate *draft_find(const Draft *draft, const char *notebook)
{
    return notebook ? g_hash_table_lookup(draft->by_notebook, notebook) : NULL;
}

void draft_remove(Draft *draft, guint index)
{
    const Candidate *candidate = draft->candidates->pdata[index];
    g_hash_table_remove(draft->by_notebook, candidate->notebook);
    g_ptr_array_remove_index(draft->candidates, index);
}

void draft_leave_out(Draft *draft, const char *name, const char *reason)
{
    LeftOut *left_out = g_new(LeftOut, 1);
    left_out->name = g_string_chunk_insert(draft->texts, name);
    left_out->reason = g_string_chunk_insert_const(draft->texts, reason);
    g_ptr_array_add(draft->left_out, left_out);
}
