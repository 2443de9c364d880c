#include "plan/select/roles.h"

#include "base/each.h"
#include "base/text.h"
#include "notebook/references.h"

#include <string.h>

// Looking for one notebook's name in another costs a pass over it, so this many are tried in all.
#define MOST_NAME_SEARCHES 20000

static const char *const master_names[] = {"master", "main", "orchestrator", "run all", "pipeline", NULL};
static const char *const teardown_names[] = {"reset", "teardown", "destroy", NULL};

typedef struct {
    const Lineup *lineup;
    Reader *reader;
    GHashTable *run_counts; // by name: how many notebooks of the lineup %run it
    GHashTable *users;      // by name: a Vertex, other than a master, that %runs it
    GHashTable *written;    // the tables and paths that the notebooks judged so far write, and the folders above
    guint searches;
} Cast;

// What a notebook is, if it is not a step, and why leaving it out might lose work.
typedef struct {
    char *role;
    const char *but;
} Verdict;

static bool in_lineup(const Cast *cast, const char *name)
{
    return name && g_hash_table_contains(cast->lineup->by_name, name);
}

static bool is_named(const Cast *cast, const Vertex *vertex)
{
    return ((Entry *)g_hash_table_lookup(cast->lineup->by_name, vertex->name))->named;
}

static const Scan *scan_of(const Cast *cast, const char *name)
{
    return reader_vertex(cast->reader, name, "it does not exist")->scan;
}

static bool has_code_of_its_own(const Vertex *vertex)
{
    FOR_EACH (const NotebookCell, cell, vertex->notebook->cells)
        if (!text_in(cell->magic, "run md md-sandbox") && cell->text[strspn(cell->text, " \t\n")])
            return true;
    return false;
}

static bool is_run_once(const Cast *cast, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(cast->run_counts, name)) == 1;
}

// `phrases` ends with NULL.
static bool is_called(const Vertex *vertex, const char *const *phrases)
{
    g_autofree char *base = g_path_get_basename(vertex->name);
    while (*phrases && !name_holds(base, *phrases))
        phrases++;
    return *phrases != NULL;
}

// A step may be little more than `%run ./config`, `%run ./utils` and a call of what they define. So where a notebook
// has code of its own, it takes more to count a target as a step.
static bool runs_as_step(const Cast *cast, const Vertex *vertex, bool has_code, const char *name)
{
    const Scan *target = in_lineup(cast, name) ? scan_of(cast, name) : NULL;
    if (!target)
        return false;
    if (!has_code)
        return is_run_once(cast, name) || target->acts;
    g_autofree char *base = g_path_get_basename(name);
    bool by_names = is_called(vertex, master_names) && !name_is_helper_folder(base, true);
    return is_run_once(cast, name) && (target->writes_data || (by_names && (target->acts || target->barrier)));
}

static bool is_run_master(const Cast *cast, const Vertex *vertex)
{
    if (!vertex->scan->only_runs || is_named(cast, vertex))
        return false;
    bool has_code = has_code_of_its_own(vertex);
    guint steps = 0;
    FOR_EACH (const char, name, vertex->scan->runs)
        steps += runs_as_step(cast, vertex, has_code, name);
    return steps > 1;
}

static Verdict judge_run_master(const Cast *cast, const Vertex *vertex)
{
    if (!is_run_master(cast, vertex))
        return (Verdict){0};
    Verdict verdict = {g_strdup("a master notebook: it runs selected notebooks with %run")};
    if (reader_runs_with_arguments(cast->reader, vertex))
        verdict.but = "passes them arguments";
    FOR_EACH (const char, name, vertex->scan->runs) {
        const Scan *target = in_lineup(cast, name) ? NULL : scan_of(cast, name);
        if (target && target->acts)
            verdict.but = "also runs others that are not selected";
    }
    return verdict;
}

// Where the names that it launches are computed, they usually still stand somewhere in its text.
static const char *find_mentioned(Cast *cast, const Vertex *vertex)
{
    FOR_EACH (const Entry, entry, cast->lineup->entries) {
        if (cast->searches++ >= MOST_NAME_SEARCHES)
            break;
        g_autofree char *base = g_path_get_basename(entry->name);
        g_autofree char *word = g_strconcat(strlen(base) > 2 ? "" : "./", base, NULL); // "a" alone could be anything
        if (!streq(entry->name, vertex->name) && notebook_mentions(vertex->notebook, word))
            return entry->name;
    }
    return NULL;
}

// The notebook of the lineup that an absolute path ends in, as when it was written for another copy of the project.
static const char *find_namesake(const Cast *cast, const char *path)
{
    for (const char *slash = path && *path == '/' ? path : NULL; slash; slash = strchr(slash + 1, '/'))
        if (in_lineup(cast, slash + 1))
            return slash + 1;
    return NULL;
}

// Whether it creates or removes anything, beyond what a helper does that others %run too.
static bool changes_anything(const Cast *cast, const Vertex *vertex)
{
    bool shared = false;
    FOR_EACH (const char, name, vertex->scan->runs) {
        const Scan *target = scan_of(cast, name);
        if (target && target->acts && is_run_once(cast, name))
            return true;
        shared = shared || (target && target->acts);
    }
    bool changes = vertex->scan->schemas->len > 0;
    FOR_EACH (const Access, access, vertex->scan->accesses)
        changes = changes || access->writes;
    return changes && !shared;
}

static Verdict judge_launcher(Cast *cast, const Vertex *vertex)
{
    const char *child = NULL, *namesake = NULL, *but = NULL;
    bool computed = false;
    FOR_EACH (const Launch, launch, vertex->scan->launches) {
        computed = computed || !launch->name;
        namesake = namesake ? namesake : find_namesake(cast, launch->name);
        if (!in_lineup(cast, launch->name))
            but = launch->name ? "also launches others that are not selected" : "computes the names that it launches";
        else if (!child && !streq(launch->name, vertex->name))
            child = launch->name;
        if (launch->with_arguments && !but)
            but = "passes arguments";
    }
    if (!child && namesake && !streq(namesake, vertex->name))
        return (Verdict){g_strdup_printf("a master notebook: it launches a %s", namesake),
                         "finds that in another folder"};
    if (child && !but && changes_anything(cast, vertex))
        but = "also creates or removes something";
    if (!child && computed)
        child = is_called(vertex, master_names) ? "other notebooks" : find_mentioned(cast, vertex);
    return (Verdict){child ? g_strdup_printf("a master notebook: it launches %s", child) : NULL, but};
}

static bool may_be_same(const char *a, const char *b)
{
    return !a || !b || streq(a, b);
}

static bool is_created_again(const GPtrArray *changes, guint dropped)
{
    const SchemaChange *drop = changes->pdata[dropped];
    for (guint i = dropped + 1; i < changes->len; i++) {
        const SchemaChange *change = changes->pdata[i];
        // Dropping each schema and then their catalog, and making that anew, is a reset as well.
        if (change->verb != SCHEMA_DROP && (change->is_catalog || !drop->is_catalog) &&
            may_be_same(change->catalog, drop->catalog) && may_be_same(change->schema, drop->schema))
            return true;
    }
    return false;
}

static Verdict judge_teardown(const Vertex *vertex)
{
    Verdict verdict = {0};
    for (guint i = 0; i < vertex->scan->schemas->len; i++) {
        const SchemaChange *change = vertex->scan->schemas->pdata[i];
        if (change->verb != SCHEMA_DROP)
            verdict.but = "also creates one";
        else if (!verdict.role && !is_created_again(vertex->scan->schemas, i))
            verdict.role = g_strdup_printf("a teardown: line %d drops a %s for good", change->line,
                                           change->is_catalog ? "catalog" : "schema");
    }
    return verdict;
}

// Emptying tables may be a step, so this is never left out without asking, and only its name can raise the question.
static Verdict judge_reset(const Cast *cast, const Vertex *vertex)
{
    FOR_EACH (const Access, access, vertex->scan->accesses)
        if (access->removes && g_hash_table_contains(cast->written, access->name) && is_called(vertex, teardown_names))
            return (Verdict){g_strdup_printf("a teardown: line %d removes %s, which an earlier notebook writes to",
                                             access->line, access->name),
                             "drops no schema"};
    return (Verdict){0};
}

static void note_writes(Cast *cast, const Vertex *vertex)
{
    FOR_EACH (const Access, access, vertex->scan->accesses) {
        if (!access->writes || access->removes)
            continue;
        for (const char *end = access->name + strlen(access->name); end;
             end = g_strrstr_len(access->name, end - access->name, "/"))
            g_hash_table_add(cast->written, g_strndup(access->name, (gsize)(end - access->name)));
    }
}

static Verdict judge(Cast *cast, const Vertex *vertex)
{
    const Vertex *user = g_hash_table_lookup(cast->users, vertex->name);
    Verdict verdict = judge_run_master(cast, vertex);
    if (!verdict.role && user)
        verdict = (Verdict){g_strdup_printf("a helper: %s includes it with %%run", user->name)};
    if (!verdict.role)
        verdict = judge_launcher(cast, vertex);
    if (!verdict.role)
        verdict = judge_teardown(vertex);
    if (!verdict.role && !vertex->scan->writes_data)
        verdict = judge_reset(cast, vertex);
    if (vertex->scan->writes_data)
        verdict.but = "also writes data";
    return verdict;
}

static void count_runs(Cast *cast, const Vertex *vertex)
{
    FOR_EACH (char, name, vertex->scan->runs) {
        guint count = GPOINTER_TO_UINT(g_hash_table_lookup(cast->run_counts, name));
        g_hash_table_insert(cast->run_counts, name, GUINT_TO_POINTER(count + 1));
    }
}

static void note_helpers(Cast *cast, Vertex *vertex)
{
    g_autoptr(GPtrArray) included = reader_included(cast->reader, vertex->name);
    FOR_EACH (char, name, included)
        if (!g_hash_table_contains(cast->users, name))
            g_hash_table_insert(cast->users, name, vertex);
}

GPtrArray *roles_keep_steps(Lineup *lineup, const GPtrArray *vertices, Reader *reader)
{
    g_autoptr(GHashTable) run_counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) users = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    Cast cast = {lineup, reader, run_counts, users, written};
    FOR_EACH (const Vertex, vertex, vertices)
        if (vertex->scan)
            count_runs(&cast, vertex);
    FOR_EACH (Vertex, vertex, vertices)
        if (vertex->scan && !is_run_master(&cast, vertex))
            note_helpers(&cast, vertex);

    GPtrArray *steps = g_ptr_array_new();
    FOR_EACH (Vertex, vertex, vertices) {
        Entry *entry = g_hash_table_lookup(lineup->by_name, vertex->name);
        Verdict verdict = vertex->scan && !entry->named ? judge(&cast, vertex) : (Verdict){0};
        if (vertex->scan)
            note_writes(&cast, vertex);
        g_autofree char *role = verdict.role;
        if (role && verdict.but)
            entry->doubt = g_strdup_printf("%s looks like %s, but it %s", vertex->name, role, verdict.but);
        if (role && !verdict.but)
            lineup_leave_out(lineup, vertex->name, role);
        else
            g_ptr_array_add(steps, vertex);
    }
    return steps;
}
