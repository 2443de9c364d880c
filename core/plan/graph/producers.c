// Finds the candidates that stand before the one that writes what they read, or that creates their schema.
#include "base/each.h"
#include "base/text.h"
#include "plan/graph/moves.h"
#include "plan/graph/overlap.h"
#include "plan/graph/task_values.h"
#include "plan/multimap.h"
#include "plan/select/words.h"

// What more notebooks than this write is a shared log, and nobody waits for it.
#define MOST_PRODUCERS 16
#define TOO_DISTANT G_MAXUINT

typedef struct {
    const Candidate *writer;
    const Access *access;
    guint depth; // of a path
} DataWrite;

typedef struct {
    GPtrArray *all;      // DataWrite, owned
    GHashTable *by_key;  // a multimap from an overlap key to DataWrite
    GHashTable *closest; // by the first key of a read: the result of closest_writes(), since many read the same thing
} WriteIndex;

// Catalogs are often left to the default, so they don't decide which write is closest. They are compared afterwards.
static OverlapKeys keys_without_catalog(const Access *access)
{
    Access anywhere = *access;
    anywhere.catalog = NULL;
    return keys_of_access(&anywhere);
}

// How many parts a path has; 0 for the root, and for a table.
static guint depth_of(const Access *access)
{
    if (!access->is_path)
        return 0;
    g_autofree char *path = path_tidy(access->name);
    guint depth = 0;
    while (path_cut_last_part(path))
        depth++;
    return depth;
}

static void index_write(WriteIndex *index, const Candidate *writer, const Access *access)
{
    DataWrite *write = g_new(DataWrite, 1);
    *write = (DataWrite){writer, access, depth_of(access)};
    g_ptr_array_add(index->all, write);
    g_auto(OverlapKeys) keys = keys_without_catalog(access);
    FOR_EACH (const char, key, keys.filed_under)
        multimap_add(index->by_key, key, write);
}

static WriteIndex write_index_new(const GPtrArray *candidates)
{
    WriteIndex index = {g_ptr_array_new_with_free_func(g_free), multimap_new(), multimap_new()};
    FOR_EACH (const Candidate, candidate, candidates) {
        if (!candidate->scan)
            continue;
        FOR_EACH (const Access, access, candidate->scan->accesses)
            if (access->writes && !access->partial)
                index_write(&index, candidate, access);
    }
    return index;
}

static void write_index_clear(WriteIndex *index)
{
    g_ptr_array_unref(index->all);
    g_hash_table_unref(index->by_key);
    g_hash_table_unref(index->closest);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(WriteIndex, write_index_clear)

// How loosely a write matches a read that it overlaps. For a path the order is: the path itself, what lies directly in
// it, and then the folders above it.
static guint distance(const Access *read, guint read_depth, const DataWrite *write)
{
    if (!read->is_path)
        return streq(read->schema, write->access->schema) ? 0 : 1;
    if (write->depth == read_depth)
        return 0;
    if (write->depth < read_depth)
        return 1 + read_depth - write->depth;
    bool reads_root = read_depth == 0;
    return write->depth == read_depth + 1 && !reads_root ? 1 : TOO_DISTANT;
}

// Any overlap is enough to keep two notebooks in their order. Changing their order takes more, so of the writes that a
// read overlaps only the closest count. Those are all to be found under one key.
static GPtrArray *find_closest_writes(const WriteIndex *index, const Access *read, const OverlapKeys *keys)
{
    guint read_depth = depth_of(read), least = TOO_DISTANT;
    const GPtrArray *with_closest = NULL;
    FOR_EACH (const char, key, keys->looks_up) {
        const GPtrArray *writes = g_hash_table_lookup(index->by_key, key);
        if (!writes)
            continue;
        FOR_EACH (const DataWrite, write, writes) {
            guint found = distance(read, read_depth, write);
            if (found < least) {
                least = found;
                with_closest = writes;
            }
        }
    }
    GPtrArray *closest = g_ptr_array_new();
    if (!with_closest)
        return closest;
    FOR_EACH (DataWrite, write, with_closest)
        if (distance(read, read_depth, write) == least)
            g_ptr_array_add(closest, write);
    return closest;
}

// DataWrite, in the order of their writers.
static const GPtrArray *closest_writes(const WriteIndex *index, const Access *read)
{
    g_auto(OverlapKeys) keys = keys_without_catalog(read);
    const char *first_key = keys.filed_under->pdata[0];
    GPtrArray *closest = g_hash_table_lookup(index->closest, first_key);
    if (!closest) {
        closest = find_closest_writes(index, read, &keys);
        g_hash_table_insert(index->closest, g_strdup(first_key), closest);
    }
    return closest;
}

// Whether a number stands in either path, from the part at which the two differ down to the notebook.
static bool are_ordered_by_number(const char *a, const char *b)
{
    size_t shared = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        if (a[i] == '/')
            shared = i + 1;
    return path_has_number(a + shared) || path_has_number(b + shared);
}

static bool may_swap(const Candidate *a, const Candidate *b)
{
    return a->group == b->group && !are_ordered_by_number(a->notebook, b->notebook);
}

// Another notebook that drops a table, or creates it empty beforehand, leaves it for a third to fill.
static bool only_prepares(const DataWrite *write, const Candidate *consumer)
{
    if (write->writer == consumer)
        return false;
    return write->access->removes || (write->access->empty && write->writer->position < consumer->position);
}

// Adds no move if the data is there by the time that the consumer reads it, or if it is a shared log.
static void add_moves_for_read(GArray *moves, const Candidate *consumer, const Access *read, const GPtrArray *writes)
{
    guint start = moves->len;
    FOR_EACH (const DataWrite, write, writes) {
        if (!qualifiers_overlap(read->catalog, write->access->catalog) || only_prepares(write, consumer))
            continue;
        bool already_written = write->writer->position <= consumer->position;
        bool shared_log = moves->len - start == MOST_PRODUCERS;
        if (already_written || shared_log) {
            g_array_set_size(moves, start);
            return;
        }
        bool swappable = may_swap(consumer, write->writer);
        bool guess = read->vague || write->access->vague;
        if (guess && !swappable) // too weak even for a warning
            continue;
        Move move = {MOVE_FOR_DATA, consumer, write->writer, swappable && !guess, guess, read};
        g_array_append_val(moves, move);
    }
}

// By a schema's name: the first Candidate that creates it.
static GHashTable *find_schema_creators(const GPtrArray *candidates)
{
    GHashTable *creators = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Candidate, candidate, candidates) {
        if (!candidate->scan)
            continue;
        FOR_EACH (const SchemaChange, change, candidate->scan->schemas) {
            bool creates_schema = change->verb != SCHEMA_DROP && change->schema;
            if (creates_schema && !g_hash_table_contains(creators, change->schema))
                g_hash_table_insert(creators, change->schema, candidate);
        }
    }
    return creators;
}

// A notebook that is only there to create a schema goes before those that use it.
static void add_move_for_schema(GArray *moves, const Candidate *consumer, const Access *access, GHashTable *creators)
{
    const Candidate *creator = access->schema ? g_hash_table_lookup(creators, access->schema) : NULL;
    if (!creator || creator->position <= consumer->position)
        return;
    bool does_more = creator->scan->writes_data || creator->barrier;
    if (does_more || !may_swap(consumer, creator))
        return;
    Move move = {MOVE_FOR_SCHEMA, consumer, creator, .allowed = true, .access = access};
    g_array_append_val(moves, move);
}

static void add_moves_for_values(GArray *moves, const Candidate *reader)
{
    FOR_EACH (const ValueNeed, need, reader->value_needs) {
        const Candidate *setter = value_need_setter(need);
        if (!setter || setter->position <= reader->position || !may_swap(reader, setter))
            continue;
        Move move = {MOVE_FOR_VALUE, reader, setter, .allowed = true};
        g_array_append_val(moves, move);
    }
}

void moves_find_producers(const GPtrArray *candidates, GArray *moves)
{
    g_auto(WriteIndex) writes = write_index_new(candidates);
    g_autoptr(GHashTable) creators = find_schema_creators(candidates);
    FOR_EACH (const Candidate, candidate, candidates) {
        if (candidate->value_needs)
            add_moves_for_values(moves, candidate);
        if (!candidate->scan || candidate->declared_needs)
            continue;
        FOR_EACH (const Access, access, candidate->scan->accesses) {
            if (!access->writes && !access->partial)
                add_moves_for_read(moves, candidate, access, closest_writes(&writes, access));
            add_move_for_schema(moves, candidate, access, creators);
        }
    }
}
