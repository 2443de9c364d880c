#include "plan/graph/access_log.h"

#include "base/each.h"

// The readers, or the writers, under one key.
typedef struct {
    GSList *nodes;       // of the graph, the latest first
    bool waited_in_full; // they were too many, and someone has been given an edge from each all the same
} Accessors;

typedef struct {
    Accessors writers, readers;
    const Candidate *waited_for_both; // the last candidate that was made to wait for the writers and the readers
} KeyAccesses;

struct AccessLog {
    GHashTable *by_key; // KeyAccesses
    Graph *graph;
};

static void accessors_clear(Accessors *accessors)
{
    g_slist_free(accessors->nodes);
    *accessors = (Accessors){0};
}

static bool is_latest(const Accessors *accessors, guint node)
{
    return accessors->nodes && GPOINTER_TO_UINT(accessors->nodes->data) == node;
}

static void accessors_add(Accessors *accessors, guint node)
{
    if (!is_latest(accessors, node))
        accessors->nodes = g_slist_prepend(accessors->nodes, GUINT_TO_POINTER(node));
}

static void key_accesses_free(KeyAccesses *accesses)
{
    accessors_clear(&accesses->writers);
    accessors_clear(&accesses->readers);
    g_free(accesses);
}

AccessLog *access_log_new(Graph *graph)
{
    AccessLog *log = g_new(AccessLog, 1);
    log->by_key = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)key_accesses_free);
    log->graph = graph;
    return log;
}

void access_log_free(AccessLog *log)
{
    g_hash_table_unref(log->by_key);
    g_free(log);
}

// Adds an edge into `after` from each of the accessors but the `current` candidate.
static void add_edges(Graph *graph, const Accessors *accessors, guint current, guint after, EdgeReason reason)
{
    for (const GSList *link = accessors->nodes; link; link = link->next) {
        guint before = GPOINTER_TO_UINT(link->data);
        if (before != current)
            graph_add_edge(graph, before, after, reason);
    }
}

// The `current` candidate is about to wait for the join, so it must not become a member.
static void replace_with_join(Graph *graph, Accessors *accessors, guint current)
{
    bool has_current = is_latest(accessors, current);
    guint join = graph_add_join(graph);
    add_edges(graph, accessors, current, join, REASON_JOIN);
    accessors_clear(accessors);
    accessors_add(accessors, join);
    if (has_current)
        accessors_add(accessors, current);
}

// A join saves edges only once a second candidate waits for the same accessors.
static void wait_for(Graph *graph, guint current, Accessors *accessors, EdgeReason reason)
{
    if (accessors->waited_in_full)
        replace_with_join(graph, accessors, current);
    add_edges(graph, accessors, current, current, reason);
    accessors->waited_in_full = g_slist_length(accessors->nodes) > MOST_WITHOUT_JOIN;
}

void access_log_wait(AccessLog *log, const Candidate *candidate, const OverlapKeys *keys, AccessMode mode,
                     EdgeReason strongest)
{
    if (candidate->declared_needs)
        return;
    FOR_EACH (const char, key, keys->looks_up) {
        KeyAccesses *earlier = g_hash_table_lookup(log->by_key, key);
        if (!earlier)
            continue;
        if (mode == ACCESS_READ) {
            wait_for(log->graph, candidate->position, &earlier->writers, MIN(strongest, REASON_DATA));
            continue;
        }
        wait_for(log->graph, candidate->position, &earlier->writers, MIN(strongest, REASON_SHARED));
        wait_for(log->graph, candidate->position, &earlier->readers, MIN(strongest, REASON_OVERWRITE));
        earlier->waited_for_both = candidate;
    }
}

void access_log_record(AccessLog *log, const Candidate *candidate, const OverlapKeys *keys, AccessMode mode)
{
    FOR_EACH (const char, key, keys->filed_under) {
        KeyAccesses *accesses = g_hash_table_lookup(log->by_key, key);
        if (!accesses) {
            accesses = g_new0(KeyAccesses, 1);
            g_hash_table_insert(log->by_key, g_strdup(key), accesses);
        }
        if (mode == ACCESS_READ) {
            accessors_add(&accesses->readers, candidate->position);
            continue;
        }
        // Whoever waits for this writer also waits for those that it waits for, so they can be forgotten.
        if (accesses->waited_for_both == candidate) {
            accessors_clear(&accesses->writers);
            accessors_clear(&accesses->readers);
        }
        accessors_add(&accesses->writers, candidate->position);
    }
}
