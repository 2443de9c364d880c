#include "plan/graph/depends_on.h"

#include "base/each.h"
#include "plan/multimap.h"
#include "plan/select/layers.h"

typedef struct {
    const GPtrArray *vertices, *dependencies;
    const Listing *listing;
    bool whole;
    GHashTable *by_name;   // Vertex
    GHashTable *declaring; // by name: the Dependencies that cover it
} Declarations;

// What is being gathered for one Dependency.
typedef struct {
    GPtrArray *needs;    // Vertex
    GPtrArray *followed; // Dependency: its own, and those of the outsiders that it needs
    GHashTable *seen;    // the same
    Stage undeclared;    // the latest stage of an outsider whose needs nobody declares
} Gathering;

static GPtrArray *match(const Declarations *all, const Value *glob, GError **error)
{
    g_autoptr(GPtrArray) names =
        all->whole ? layer_or_matches(all->listing, glob->text) : listing_match(all->listing, glob->text);
    if (names->len > 0 || !all->whole)
        return g_steal_pointer(&names);
    g_autofree char *origin = g_strconcat(glob->origin, ": depends_on", NULL);
    layers_explain_no_match(all->listing, origin, glob->text, error);
    return NULL;
}

static void follow(Gathering *gathering, Dependency *dependency)
{
    if (g_hash_table_add(gathering->seen, dependency))
        g_ptr_array_add(gathering->followed, dependency);
}

// Without the whole listing an outsider is known only by the glob that was written for it.
static void pass_through(const Declarations *all, Gathering *gathering, const char *name, bool listed)
{
    const GPtrArray *candidates = listed ? g_hash_table_lookup(all->declaring, name) : all->dependencies;
    bool declared = false;
    for (guint i = 0; candidates && i < candidates->len; i++) {
        Dependency *dependency = candidates->pdata[i];
        if (listed || notebook_matches(dependency->glob.text, name) || notebook_matches(name, dependency->glob.text)) {
            follow(gathering, dependency);
            declared = true;
        }
    }
    if (!declared)
        gathering->undeclared = MAX(gathering->undeclared, path_stage(name));
}

static bool gather(const Declarations *all, Gathering *gathering, const Value *need, GError **error)
{
    g_autoptr(GPtrArray) names = match(all, need, error);
    if (!names)
        return false;
    if (names->len == 0)
        pass_through(all, gathering, need->text, false);
    FOR_EACH (const char, name, names) {
        Vertex *vertex = g_hash_table_lookup(all->by_name, name);
        if (vertex)
            g_ptr_array_add(gathering->needs, vertex);
        else
            pass_through(all, gathering, name, true);
    }
    return true;
}

// `members` are the vertices that the dependency covers, in order.
static GPtrArray *find_needs(const Declarations *all, Dependency *dependency, const GPtrArray *members, GError **error)
{
    g_autoptr(GPtrArray) needs = g_ptr_array_new();
    g_autoptr(GPtrArray) followed = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    Gathering gathering = {needs, followed, seen};
    follow(&gathering, dependency);
    for (guint i = 0; i < (members->len ? followed->len : 1); i++)
        FOR_EACH (const Value, need, ((Dependency *)followed->pdata[i])->needs)
            if (!gather(all, &gathering, need, error))
                return NULL;
    // An outsider that was not read may need anything before it, up to its own stage.
    guint first = members->len && gathering.undeclared ? ((Vertex *)members->pdata[0])->position : 0;
    for (guint i = 0; i < first; i++)
        if (((Vertex *)all->vertices->pdata[i])->stage <= gathering.undeclared)
            g_ptr_array_add(needs, all->vertices->pdata[i]);
    vertices_sort_unique(needs);
    return g_steal_pointer(&needs);
}

// Vertices share one array where they can, which keeps "silver/*": ["bronze/*"] linear in size.
static void declare(Vertex *vertex, GPtrArray *needs, bool without_itself)
{
    if (!vertex->declared && !without_itself) {
        vertex->declared = g_ptr_array_ref(needs);
        return;
    }
    g_autoptr(GPtrArray) earlier = vertex->declared;
    vertex->declared = g_ptr_array_copy(needs, NULL, NULL);
    if (without_itself)
        g_ptr_array_remove(vertex->declared, vertex);
    if (earlier)
        g_ptr_array_extend(vertex->declared, earlier, NULL, NULL);
    vertices_sort_unique(vertex->declared);
}

// In "silver/*": ["silver/base"] the base does not need itself; in "a": ["a"] it does, which is a cycle.
static bool names_itself(const Dependency *dependency, const Vertex *vertex)
{
    FOR_EACH (const Value, need, dependency->needs)
        if (pattern_names(need->text, vertex->name))
            return pattern_names(dependency->glob.text, vertex->name);
    return false;
}

static bool apply(const Declarations *all, Dependency *dependency, GError **error)
{
    g_autoptr(GPtrArray) names = match(all, &dependency->glob, NULL);
    g_autoptr(GPtrArray) members = g_ptr_array_new();
    FOR_EACH (const char, name, names)
        if (g_hash_table_contains(all->by_name, name))
            g_ptr_array_add(members, g_hash_table_lookup(all->by_name, name));
    vertices_sort_unique(members);
    g_autoptr(GPtrArray) needs = find_needs(all, dependency, members, error);
    if (!needs)
        return false;
    g_autoptr(GHashTable) needed = g_hash_table_new(NULL, NULL);
    FOR_EACH (Vertex, need, needs)
        g_hash_table_add(needed, need);
    FOR_EACH (Vertex, vertex, members)
        declare(vertex, needs, g_hash_table_contains(needed, vertex) && !names_itself(dependency, vertex));
    return true;
}

bool declared_resolve(const GPtrArray *vertices, const Rules *rules, const Listing *listing, bool whole, GError **error)
{
    if (!rules->depends_on)
        return true;
    g_autoptr(GHashTable) by_name = vertices_by_name(vertices);
    g_autoptr(GHashTable) declaring = index_new();
    Declarations all = {vertices, rules->depends_on, listing, whole, by_name, declaring};
    FOR_EACH (Vertex, vertex, vertices)
        g_clear_pointer(&vertex->declared, g_ptr_array_unref);
    FOR_EACH (Dependency, dependency, rules->depends_on) {
        g_autoptr(GPtrArray) names = match(&all, &dependency->glob, error);
        if (!names)
            return false;
        FOR_EACH (const char, name, names)
            index_add(declaring, name, dependency);
    }
    FOR_EACH (Dependency, dependency, rules->depends_on)
        if (!apply(&all, dependency, error))
            return false;
    return true;
}
