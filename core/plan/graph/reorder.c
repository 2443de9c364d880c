#include "plan/graph/reorder.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/graph/access_log.h"
#include "plan/graph/conflicts.h"
#include "plan/graph/sort.h"
#include "plan/multimap.h"

#include <string.h>

// What more notebooks than this write is a shared log, and no one's product.
#define MOST_PRODUCERS 16
#define MOST_REPORTED 20

typedef struct {
    Vertex *vertex;
    const Access *access;
} Write;

// The keys that a write is filed under: its name and, after a "*", the table without its schema or the path's folder.
// Catalogs are left off, since they are often left to the default; they are compared afterwards.
static GPtrArray *keys_of_write(const Access *write)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    if (write->is_path) {
        char *path = path_tidy(write->name);
        g_autofree char *folder = g_path_get_dirname(path);
        g_ptr_array_add(keys, path);
        g_ptr_array_add(keys, g_strconcat("*", folder, NULL));
    } else {
        g_ptr_array_add(keys, g_strconcat(write->schema ? write->schema : "", ".", write->name, NULL));
        g_ptr_array_add(keys, g_strconcat("*.", write->name, NULL));
    }
    return keys;
}

// The keys under which a read may find its writes, from the closest match to the loosest.
static GPtrArray *keys_of_read(const Access *read)
{
    GPtrArray *keys = g_ptr_array_new_with_free_func(g_free);
    if (!read->is_path) {
        g_ptr_array_add(keys, g_strconcat(read->schema ? read->schema : "", ".", read->name, NULL));
        g_ptr_array_add(keys, g_strconcat(read->schema ? "." : "*.", read->name, NULL));
        return keys;
    }
    g_autofree char *path = path_tidy(read->name);
    g_ptr_array_add(keys, g_strdup(path));
    g_ptr_array_add(keys, g_strconcat("*", path, NULL));
    for (char *slash; (slash = strrchr(path, '/'));) {
        *slash = '\0';
        g_ptr_array_add(keys, g_strdup(path));
    }
    return keys;
}

static GHashTable *index_writes(const GPtrArray *vertices, GPtrArray *storage)
{
    GHashTable *writes = index_new();
    FOR_EACH (Vertex, vertex, vertices) {
        if (!vertex->scan)
            continue;
        FOR_EACH (const Access, access, vertex->scan->accesses) {
            if (!access->writes || access->partial)
                continue;
            Write *write = g_memdup2(&(Write){vertex, access}, sizeof(Write));
            g_ptr_array_add(storage, write);
            g_autoptr(GPtrArray) keys = keys_of_write(access);
            FOR_EACH (const char, key, keys)
                index_add(writes, key, write);
        }
    }
    return writes;
}

static const GPtrArray *writes_of(GHashTable *writes, const Access *read)
{
    g_autoptr(GPtrArray) keys = keys_of_read(read);
    FOR_EACH (const char, key, keys)
        if (g_hash_table_contains(writes, key))
            return g_hash_table_lookup(writes, key);
    return NULL;
}

static bool has_number(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (guint i = 0; parts[i]; i++)
        if (name_is_numbered(parts[i]))
            return true;
    return false;
}

// Whether a number stands in either name from the part at which they differ, down to the notebook.
static bool ordered_by_number(const char *a, const char *b)
{
    size_t shared = 0;
    for (size_t i = 0; a[i] && a[i] == b[i]; i++)
        shared = a[i] == '/' ? i + 1 : shared;
    return has_number(a + shared) || has_number(b + shared);
}

static bool may_swap(const Vertex *a, const Vertex *b)
{
    return a->group == b->group && !ordered_by_number(a->name, b->name);
}

// Dropping a table, or creating it empty beforehand, leaves it for a later one to fill.
static bool only_prepares(const Write *write, const Vertex *reader)
{
    return write->vertex != reader &&
           (write->access->removes || (write->access->empty && write->vertex->position < reader->position));
}

static void find_producers(GArray *inversions, Vertex *reader, const Access *read, const GPtrArray *writes)
{
    guint start = inversions->len;
    FOR_EACH (const Write, write, writes) {
        const Access *written = write->access;
        if (read->catalog && written->catalog && !streq(read->catalog, written->catalog))
            continue;
        if (only_prepares(write, reader))
            continue;
        if (write->vertex->position <= reader->position || inversions->len - start == MOST_PRODUCERS) {
            g_array_set_size(inversions, start);
            return;
        }
        bool loose = may_swap(reader, write->vertex);
        bool guess = read->vague || written->vague;
        if (loose || !guess)
            g_array_append_vals(inversions, &(Inversion){reader, write->vertex, read, loose && !guess, guess}, 1);
    }
}

// By a schema's name: the first vertex that creates it.
static GHashTable *index_creators(const GPtrArray *vertices)
{
    GHashTable *creators = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (Vertex, vertex, vertices) {
        if (!vertex->scan)
            continue;
        FOR_EACH (const SchemaChange, change, vertex->scan->schemas)
            if (change->verb != SCHEMA_DROP && change->schema && !g_hash_table_contains(creators, change->schema))
                g_hash_table_insert(creators, change->schema, vertex);
    }
    return creators;
}

// A notebook that is only there to create a schema goes before those that use it.
static void find_creator(GArray *inversions, Vertex *user, const Access *access, GHashTable *creators)
{
    Vertex *creator = access->schema ? g_hash_table_lookup(creators, access->schema) : NULL;
    if (creator && creator->position > user->position && !creator->scan->writes_data && !creator->barrier &&
        may_swap(user, creator))
        g_array_append_vals(inversions, &(Inversion){user, creator, .movable = true, .schema = access->schema}, 1);
}

void inversions_find(const GPtrArray *vertices, GArray *inversions)
{
    g_autoptr(GPtrArray) storage = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GHashTable) writes = index_writes(vertices, storage);
    g_autoptr(GHashTable) creators = index_creators(vertices);
    FOR_EACH (Vertex, vertex, vertices) {
        if (!vertex->scan || vertex->declared)
            continue;
        FOR_EACH (const Access, access, vertex->scan->accesses) {
            const GPtrArray *found = !access->writes && !access->partial ? writes_of(writes, access) : NULL;
            if (found)
                find_producers(inversions, vertex, access, found);
            find_creator(inversions, vertex, access, creators);
        }
    }
}

static int compare_groups(const void *a, const void *b)
{
    return (int)(*(Vertex *const *)a)->group - (int)(*(Vertex *const *)b)->group;
}

// The unnumbered steps that it runs, layer by layer in its own order; none if all can be analysed.
static GPtrArray *steps_of_master(const Vertex *master, GHashTable *by_name)
{
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_ptr_array_extend(names, master->scan->runs, NULL, NULL);
    FOR_EACH (const Launch, launch, master->scan->launches)
        if (launch->name)
            g_ptr_array_add(names, launch->name);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    GPtrArray *steps = g_ptr_array_new();
    bool opaque = false;
    FOR_EACH (const char, name, names) {
        Vertex *step = g_hash_table_lookup(by_name, name);
        if (!step || step->unplaced || has_number(name + strcspn(name, "/")) || !g_hash_table_add(seen, step))
            continue;
        g_ptr_array_add(steps, step);
        opaque = opaque || step->barrier;
    }
    if (!opaque)
        g_ptr_array_set_size(steps, 0);
    g_ptr_array_sort(steps, compare_groups);
    return steps;
}

static void follow_master(GPtrArray *steps, const Vertex *master, GHashTable *by_name, GArray *inversions)
{
    g_autoptr(GPtrArray) wanted = steps_of_master(master, by_name);
    if (wanted->len == 0)
        return;
    vertices_number(steps);
    g_autoptr(GPtrArray) places = g_ptr_array_copy(wanted, NULL, NULL);
    vertices_sort_unique(places);
    for (guint i = 0; i < wanted->len; i++) {
        Vertex *step = wanted->pdata[i], *previous = i > 0 ? wanted->pdata[i - 1] : step;
        if (previous->position > step->position)
            g_array_append_vals(inversions, &(Inversion){step, previous, .movable = true, .master = master}, 1);
        steps->pdata[((Vertex *)places->pdata[i])->position] = step;
    }
}

void inversions_follow_masters(GPtrArray *steps, const GPtrArray *all, GArray *inversions)
{
    g_autoptr(GHashTable) by_name = vertices_by_name(steps);
    FOR_EACH (const Vertex, vertex, all)
        if (vertex->scan && !g_hash_table_contains(by_name, vertex->name))
            follow_master(steps, vertex, by_name, inversions);
}

// One is enough to report for each notebook. Declared needs are in order, so the last tells.
static void add_declared_inversions(const GPtrArray *vertices, GArray *inversions)
{
    FOR_EACH (Vertex, vertex, vertices) {
        Vertex *last =
            vertex->declared && vertex->declared->len ? vertex->declared->pdata[vertex->declared->len - 1] : NULL;
        if (last && last->position >= vertex->position)
            g_array_append_vals(inversions, &(Inversion){vertex, last, NULL, true}, 1);
    }
}

static GArray *declared_edges(const GPtrArray *vertices)
{
    GArray *edges = g_array_new(false, false, sizeof(Edge));
    FOR_EACH (Vertex, vertex, vertices)
        for (guint i = 0; vertex->declared && i < vertex->declared->len; i++)
            g_array_append_vals(edges, &(Edge){vertex->declared->pdata[i], vertex, BOND_DECLARED}, 1);
    return edges;
}

static bool check_acyclic(const GPtrArray *vertices, const GArray *edges, const Rules *rules, GError **error)
{
    g_autoptr(GPtrArray) cycle = NULL;
    g_ptr_array_unref(walk_in_order(vertices, edges, &cycle));
    if (!cycle)
        return true;
    g_autoptr(GPtrArray) names = vertices_names(cycle);
    g_autofree char *path = text_join(names, " -> ", 100);
    const Dependency *first = rules->depends_on->pdata[0];
    return fail(error, ERROR_USAGE,
                "%s: depends_on has a cycle, in which each needs the next: %s\nRemove one of these needs.",
                first->glob.origin, path);
}

bool inversions_mend(GPtrArray *vertices, GArray *inversions, const Rules *rules, GError **error)
{
    add_declared_inversions(vertices, inversions);
    g_autoptr(GArray) moves = g_array_new(false, false, sizeof(Edge));
    for (guint i = 0; i < inversions->len; i++) {
        const Inversion *inversion = &g_array_index(inversions, Inversion, i);
        if (inversion->movable)
            g_array_append_vals(moves, &(Edge){inversion->producer, inversion->reader, BOND_PRODUCER}, 1);
    }
    if (moves->len == 0)
        return true;
    g_autoptr(GArray) edges = declared_edges(vertices);
    if (!check_acyclic(vertices, edges, rules, error))
        return false;
    // A producer takes along whatever it needs itself. Where that can't be, the weakest reasons give way first.
    g_autoptr(GArray) conflicts = conflicts_find(vertices);
    g_array_append_vals(edges, conflicts->data, conflicts->len);
    g_array_append_vals(edges, moves->data, moves->len);
    for (Bond bond = BOND_BARRIER; bond < BOND_DECLARED; bond++)
        walk_break_cycles(vertices, edges, bond);
    GPtrArray *order = walk_in_order(vertices, edges, NULL);
    g_ptr_array_set_size(vertices, 0);
    g_ptr_array_extend_and_steal(vertices, order);
    vertices_number(vertices);
    return true;
}

static char *describe_access(const Access *access)
{
    if (access->is_path || !access->schema)
        return g_strdup(access->name);
    return g_strconcat(access->catalog ? access->catalog : "", access->catalog ? "." : "", access->schema, ".",
                       access->name, NULL);
}

static char *describe(const Inversion *inversion, bool mended)
{
    const char *reader = inversion->reader->name, *producer = inversion->producer->name;
    if (inversion->master)
        return g_strdup_printf("%s runs %s %s, %s in %s", reader, mended ? "after" : "before", producer,
                               mended ? "as" : "unlike", inversion->master->name);
    if (inversion->schema)
        return g_strdup_printf("%s runs %s %s, which creates the schema %s", reader, mended ? "after" : "before",
                               producer, inversion->schema);
    if (!inversion->access)
        return g_strdup_printf("%s runs after %s, as depends_on says", reader, producer);
    g_autofree char *object = describe_access(inversion->access);
    if (inversion->guess)
        return g_strdup_printf("%s reads %s (line %d), but runs before %s, which may write it: a part of the name is "
                               "unknown, so give it as a parameter or declare the order with depends_on",
                               reader, object, inversion->access->line, producer);
    if (mended)
        return g_strdup_printf("%s runs after %s, which writes the %s that it reads", reader, producer, object);
    return g_strdup_printf("%s reads %s (line %d), but runs before %s, which writes it: %s", reader, object,
                           inversion->access->line, producer,
                           inversion->movable ? "each needs the other, so declare the order with depends_on"
                                              : "their order is given by numbers, pipeline_order or the command line");
}

// Reading what a later layer writes is nearly always meant, or a false match.
static bool crosses_layers(const Inversion *inversion)
{
    const char *a = inversion->reader->name, *b = inversion->producer->name;
    bool flat = !strchr(a, '/') && !strchr(b, '/');
    return !flat && strncmp(a, b, strcspn(a, "/") + 1) != 0 && inversion->reader->stage <= inversion->producer->stage;
}

void inversions_report(const GArray *inversions, Plan *plan)
{
    g_autoptr(GHashTable) noted = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) warned = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < inversions->len; i++) {
        const Inversion *inversion = &g_array_index(inversions, Inversion, i);
        bool mended = inversion->producer->position < inversion->reader->position;
        if (!inversion->reader->selected || !inversion->producer->selected ||
            (!inversion->movable && (mended || crosses_layers(inversion))))
            continue;
        GPtrArray *list = mended ? plan->notes : plan->warnings;
        if (g_hash_table_add(mended ? noted : warned, inversion->reader) && list->len < MOST_REPORTED)
            g_ptr_array_add(list, describe(inversion, mended));
    }
    if (g_hash_table_size(noted) > MOST_REPORTED)
        g_ptr_array_add(plan->notes, g_strdup_printf("%u more run after the notebooks that they need",
                                                     g_hash_table_size(noted) - MOST_REPORTED));
    if (g_hash_table_size(warned) > MOST_REPORTED)
        g_ptr_array_add(plan->warnings, g_strdup_printf("%u more run before the notebooks that they read from",
                                                        g_hash_table_size(warned) - MOST_REPORTED));
}
