// In this file an outsider is a notebook that depends_on names as a need, but that is no candidate.
#include "plan/graph/depends_on.h"

#include "base/each.h"
#include "base/text.h"
#include "plan/candidate.h"
#include "plan/multimap.h"
#include "plan/select/layers.h"
#include "plan/select/step_ids.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const GPtrArray *candidates;
    const GPtrArray *dependencies; // Dependency: the entries of depends_on
    const ProjectNames *project;
    bool fully_listed;
    GHashTable *by_notebook; // a multimap to Candidate
    GHashTable *covering;    // a multimap from a notebook's name to the entries whose keys match it
    GHashTable *large_sets;  // arrays of Candidate, so that all who need the same large set share one array
    GArray *stages;          // PipelineStage, by position; filled only as far as stage_at() has needed
} Declarations;

// The needs of one entry, while they are being collected.
typedef struct {
    GPtrArray *sets;                // arrays of Candidate, each in order
    GPtrArray *singles;             // Candidate: those that are in no large set
    GPtrArray *entries;             // Dependency: the entry itself, and those of the outsiders that it needs
    GHashTable *seen_entries;       // the same
    PipelineStage undeclared_stage; // the latest stage of an outsider whose own needs nobody declares
} EntryNeeds;

static guint hash_set(const void *key)
{
    const GPtrArray *set = key;
    guint hash = 0;
    FOR_EACH (const Candidate, candidate, set)
        hash = hash * 31 + candidate->position;
    return hash;
}

static gboolean sets_are_equal(const void *first, const void *second)
{
    const GPtrArray *a = first, *b = second;
    return a->len == b->len && memcmp(a->pdata, b->pdata, a->len * sizeof *a->pdata) == 0;
}

static bool set_contains(const GPtrArray *set, const Candidate *candidate)
{
    return bsearch(&candidate, set->pdata, set->len, sizeof *set->pdata, candidates_compare_positions) != NULL;
}

static GPtrArray *sets_new(void)
{
    return g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
}

// The names (borrowed) that a glob or a step's id in depends_on matches. *suffix is set as in StepPattern.
static GPtrArray *match(const Declarations *all, const Value *glob, const char **suffix, GError **error)
{
    g_auto(StepPattern) step = step_pattern_split(glob->text, all->project);
    *suffix = step.suffix;
    g_autoptr(GPtrArray) names = all->fully_listed ? layer_or_matches(all->project, step.notebooks)
                                                   : project_names_match(all->project, step.notebooks);
    g_autofree char *origin = g_strconcat(glob->origin, ": depends_on", NULL);
    if (names->len == 0 && all->fully_listed) {
        layers_explain_no_match(all->project, origin, step.notebooks, error);
        return NULL;
    }
    if (!steps_check_suffix(all->by_notebook, names, step.suffix, origin, error))
        return NULL;
    return g_steal_pointer(&names);
}

static void add_entry(EntryNeeds *needs, Dependency *entry)
{
    if (g_hash_table_add(needs->seen_entries, entry))
        g_ptr_array_add(needs->entries, entry);
}

// `entries` are those that declare the outsider's own needs, and may be NULL.
static void add_outsider(EntryNeeds *needs, const char *name, const GPtrArray *entries)
{
    if (!entries || entries->len == 0) {
        PipelineStage stage = path_stage(name);
        needs->undeclared_stage = MAX(needs->undeclared_stage, stage);
        return;
    }
    FOR_EACH (Dependency, entry, entries)
        add_entry(needs, entry);
}

// If the project is not fully listed, an outsider may be known only by the glob that was written for it.
static void add_unlisted_outsider(const Declarations *all, EntryNeeds *needs, const char *glob)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    FOR_EACH (Dependency, entry, all->dependencies)
        if (notebook_matches(entry->glob.text, glob) || notebook_matches(glob, entry->glob.text))
            g_ptr_array_add(entries, entry);
    add_outsider(needs, glob, entries);
}

static void add_candidates(const Declarations *all, EntryNeeds *needs, GPtrArray *candidates)
{
    if (candidates->len <= MOST_WITHOUT_JOIN) {
        g_ptr_array_extend(needs->singles, candidates, NULL, NULL);
        return;
    }
    candidates_sort_unique(candidates);
    if (!g_hash_table_contains(all->large_sets, candidates))
        g_hash_table_add(all->large_sets, g_ptr_array_ref(candidates));
    GPtrArray *shared = g_hash_table_lookup(all->large_sets, candidates);
    if (!g_ptr_array_find(needs->sets, shared, NULL))
        g_ptr_array_add(needs->sets, g_ptr_array_ref(shared));
}

static bool add_glob(const Declarations *all, EntryNeeds *needs, const Value *glob, GError **error)
{
    const char *suffix;
    g_autoptr(GPtrArray) names = match(all, glob, &suffix, error);
    if (!names)
        return false;
    if (names->len == 0)
        add_unlisted_outsider(all, needs, glob->text);
    g_autoptr(GPtrArray) candidates = g_ptr_array_new();
    FOR_EACH (const char, name, names)
        if (!steps_collect(all->by_notebook, name, suffix, candidates))
            add_outsider(needs, name, g_hash_table_lookup(all->covering, name));
    add_candidates(all, needs, candidates);
    return true;
}

static PipelineStage stage_at(const Declarations *all, guint position)
{
    while (all->stages->len <= position) {
        const Candidate *next = all->candidates->pdata[all->stages->len];
        PipelineStage stage = path_stage(next->notebook);
        g_array_append_val(all->stages, stage);
    }
    return g_array_index(all->stages, PipelineStage, position);
}

// An outsider that was not read may need any candidate up to its own stage. Only those before the `first` that the
// entry covers are taken, so that this guess moves nothing.
static void add_needs_of_undeclared(const Declarations *all, EntryNeeds *needs, const Candidate *first)
{
    g_autoptr(GPtrArray) earlier = g_ptr_array_new();
    for (guint position = 0; position < first->position; position++)
        if (stage_at(all, position) <= needs->undeclared_stage)
            g_ptr_array_add(earlier, all->candidates->pdata[position]);
    add_candidates(all, needs, earlier);
}

// The needs that an entry declares for the `covered` candidates, as sets of which none is empty.
static GPtrArray *find_needs(const Declarations *all, Dependency *entry, const GPtrArray *covered, GError **error)
{
    g_autoptr(GPtrArray) sets = sets_new();
    g_autoptr(GPtrArray) singles = g_ptr_array_new();
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(GHashTable) seen_entries = g_hash_table_new(NULL, NULL);
    EntryNeeds needs = {sets, singles, entries, seen_entries};
    add_entry(&needs, entry);
    for (guint i = 0; i < entries->len; i++) {
        const Dependency *next = entries->pdata[i];
        FOR_EACH (const Value, glob, next->needs)
            if (!add_glob(all, &needs, glob, error))
                return NULL;
        if (covered->len == 0) // its own globs have been checked, and nobody needs the result
            return sets_new();
    }
    if (needs.undeclared_stage != STAGE_UNKNOWN)
        add_needs_of_undeclared(all, &needs, covered->pdata[0]);
    candidates_sort_unique(singles);
    if (singles->len > 0)
        g_ptr_array_add(sets, g_ptr_array_ref(singles));
    return g_steal_pointer(&sets);
}

// In "silver/*": ["silver/base"] the base does not need itself. In "a": ["a"] it does, which is a cycle.
static bool is_declared_to_need_itself(const Dependency *entry, const Candidate *candidate)
{
    const char *name = streq(entry->glob.text, candidate->id) ? candidate->id : candidate->notebook;
    if (!pattern_names(entry->glob.text, name))
        return false;
    FOR_EACH (const Value, glob, entry->needs)
        if (pattern_names(glob->text, name))
            return true;
    return false;
}

// The first covered candidate that a glob has made a member of its own needs by accident, or NULL. If one of another
// notebook is too, the two need each other, and that cycle is reported anyway.
static Candidate *find_accidental_member(const Dependency *entry, const GPtrArray *covered, const GPtrArray *set)
{
    FOR_EACH (Candidate, candidate, covered)
        if (set_contains(set, candidate) && !is_declared_to_need_itself(entry, candidate))
            return candidate;
    return NULL;
}

// The covered steps of the accidental member's notebook need the rest of the set, and not each other.
static void declare_set(const Dependency *entry, const GPtrArray *covered, GPtrArray *set)
{
    const Candidate *member = find_accidental_member(entry, covered, set);
    g_autoptr(GPtrArray) rest = g_ptr_array_new();
    if (member)
        FOR_EACH (Candidate, need, set)
            if (!streq(need->notebook, member->notebook) || !set_contains(covered, need))
                g_ptr_array_add(rest, need);
    FOR_EACH (Candidate, candidate, covered) {
        bool is_member = member && streq(candidate->notebook, member->notebook) && set_contains(set, candidate);
        GPtrArray *needs = is_member ? rest : set;
        if (needs->len > 0)
            g_ptr_array_add(candidate->declared_needs, g_ptr_array_ref(needs));
    }
}

static bool apply_entry(const Declarations *all, Dependency *entry, GError **error)
{
    const char *suffix;
    g_autoptr(GPtrArray) names = match(all, &entry->glob, &suffix, error);
    if (!names)
        return false;
    g_autoptr(GPtrArray) covered = g_ptr_array_new();
    FOR_EACH (const char, name, names)
        steps_collect(all->by_notebook, name, suffix, covered);
    candidates_sort_unique(covered);
    g_autoptr(GPtrArray) sets = find_needs(all, entry, covered, error);
    if (!sets)
        return false;
    FOR_EACH (Candidate, candidate, covered)
        if (!candidate->declared_needs)
            candidate->declared_needs = sets_new();
    FOR_EACH (GPtrArray, set, sets)
        declare_set(entry, covered, set);
    return true;
}

bool depends_on_resolve(const GPtrArray *candidates, const Rules *rules, const ProjectNames *project, bool fully_listed,
                        GError **error)
{
    if (!rules->depends_on)
        return true;
    g_autoptr(GHashTable) by_notebook = candidates_by_notebook(candidates);
    g_autoptr(GHashTable) covering = multimap_new();
    g_autoptr(GHashTable) large_sets =
        g_hash_table_new_full(hash_set, sets_are_equal, (GDestroyNotify)g_ptr_array_unref, NULL);
    g_autoptr(GArray) stages = g_array_new(false, false, sizeof(PipelineStage));
    Declarations all = {candidates,  rules->depends_on, project,    fully_listed,
                        by_notebook, covering,          large_sets, stages};
    FOR_EACH (Candidate, candidate, candidates)
        g_clear_pointer(&candidate->declared_needs, g_ptr_array_unref);
    FOR_EACH (Dependency, entry, rules->depends_on) {
        const char *suffix;
        g_autoptr(GPtrArray) names = match(&all, &entry->glob, &suffix, error);
        if (!names)
            return false;
        FOR_EACH (const char, name, names)
            multimap_add(covering, name, entry);
    }
    FOR_EACH (Dependency, entry, rules->depends_on)
        if (!apply_entry(&all, entry, error))
            return false;
    return true;
}

static void add_edges_from_set(Graph *graph, const GPtrArray *set, guint after, EdgeReason reason)
{
    FOR_EACH (const Candidate, need, set)
        graph_add_edge(graph, need->position, after, reason);
}

// `joins` remembers the join of each set. No join is node 0, since the candidates come first.
static guint join_of_set(Graph *graph, GHashTable *joins, GPtrArray *set)
{
    guint join = GPOINTER_TO_UINT(g_hash_table_lookup(joins, set));
    if (join)
        return join;
    join = graph_add_join(graph);
    add_edges_from_set(graph, set, join, REASON_JOIN);
    g_hash_table_insert(joins, set, GUINT_TO_POINTER(join));
    return join;
}

void depends_on_add_edges(Graph *graph, const GPtrArray *candidates)
{
    g_autoptr(GHashTable) joins = g_hash_table_new(NULL, NULL);
    FOR_EACH (const Candidate, candidate, candidates) {
        if (!candidate->declared_needs)
            continue;
        FOR_EACH (GPtrArray, set, candidate->declared_needs) {
            if (set->len > MOST_WITHOUT_JOIN) {
                guint join = join_of_set(graph, joins, set);
                graph_add_edge(graph, join, candidate->position, REASON_DECLARED);
            } else {
                add_edges_from_set(graph, set, candidate->position, REASON_DECLARED);
            }
        }
    }
}
