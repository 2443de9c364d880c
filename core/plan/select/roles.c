#include "plan/select/roles.h"

#include "base/each.h"
#include "base/text.h"
#include "notebook/references.h"
#include "plan/graph/overlap.h"
#include "plan/select/words.h"

#include <string.h>

// Looking for one notebook's name in another costs a pass over it, so this many are tried in all.
#define MOST_NAME_SEARCHES 20000
// A shorter name, such as "a", could stand in a notebook for any reason.
#define SHORTEST_TELLING_NAME 3

static const char *const master_names[] = {"master", "main", "orchestrator", "run all", "pipeline", NULL};
static const char *const teardown_names[] = {"reset", "teardown", "destroy", NULL};
// "reset" may also be a word of the business, as in password_reset.
static const char *const sure_teardown_names[] = {"teardown", "tear down", "destroy", NULL};

// What is known about the draft as a whole.
typedef struct {
    const Draft *draft;
    const Analysis *analysis;
    GHashTable *run_counts;    // by name: how many %run cells of the draft name it
    GHashTable *includers;     // by name: a Candidate, other than a master, that includes it with %run
    GHashTable *outside_scans; // by name: the Scan, or NULL, of a %run target that is not in the draft
    GHashTable *written;       // the tables and paths that the candidates judged so far write, and the folders above
    guint name_searches;
} RoleFacts;

typedef struct {
    char *role;            // what a notebook is; NULL for a step
    const char *objection; // why leaving it out might lose work, to follow "but it"; else NULL
} Verdict;

static const Verdict is_a_step = {0};

// NULL if the notebook does not exist.
static const Scan *scan_of(const RoleFacts *facts, const char *name)
{
    const Candidate *candidate = draft_find(facts->draft, name);
    if (candidate)
        return candidate->scan;
    if (!g_hash_table_contains(facts->outside_scans, name))
        g_hash_table_insert(facts->outside_scans, (char *)name, (Scan *)analysis_scan(facts->analysis, name));
    return g_hash_table_lookup(facts->outside_scans, name);
}

static const Notebook *source_of(const RoleFacts *facts, const Candidate *candidate)
{
    return loader_notebook(facts->analysis->loader, candidate->notebook);
}

static bool has_code_of_its_own(const Notebook *notebook)
{
    FOR_EACH (const NotebookCell, cell, notebook->cells) {
        bool blank = cell->text[strspn(cell->text, " \t\n")] == '\0';
        if (!blank && !text_in(cell->magic, "run md md-sandbox"))
            return true;
    }
    return false;
}

static guint run_count(const RoleFacts *facts, const char *name)
{
    return GPOINTER_TO_UINT(g_hash_table_lookup(facts->run_counts, name));
}

// `phrases` ends with NULL.
static bool is_called(const Candidate *candidate, const char *const *phrases)
{
    g_autofree char *base = g_path_get_basename(candidate->notebook);
    for (; *phrases; phrases++)
        if (name_holds(base, *phrases))
            return true;
    return false;
}

// Whether a notebook that the candidate %runs is a step, rather than a helper. A step may itself be little more than
// `%run ./config`, `%run ./utils` and a call of what they define, so this takes more if the candidate `has_code`.
static bool target_is_step(const RoleFacts *facts, const Candidate *candidate, bool has_code, const char *name)
{
    const Candidate *target = draft_find(facts->draft, name);
    if (!target || !target->scan)
        return false;
    bool run_once = run_count(facts, name) == 1;
    if (!has_code)
        return run_once || target->scan->acts;
    if (!run_once)
        return false;
    if (target->scan->writes_data)
        return true;
    g_autofree char *base = g_path_get_basename(name);
    bool names_suggest_it = is_called(candidate, master_names) && !name_is_helper_folder(base, true);
    return names_suggest_it && (target->scan->acts || target->scan->barrier);
}

static bool is_master_by_run(const RoleFacts *facts, const Candidate *candidate)
{
    if (!candidate->scan->only_runs || candidate->named)
        return false;
    bool has_code = has_code_of_its_own(source_of(facts, candidate));
    guint steps = 0;
    FOR_EACH (const char, name, candidate->scan->runs)
        if (target_is_step(facts, candidate, has_code, name))
            steps++;
    return steps > 1;
}

static Verdict judge_master_by_run(const RoleFacts *facts, const Candidate *candidate)
{
    if (!is_master_by_run(facts, candidate))
        return is_a_step;
    Verdict verdict = {g_strdup("a master notebook: it runs selected notebooks with %run")};
    if (notebook_runs_with_arguments(source_of(facts, candidate)))
        verdict.objection = "passes them arguments";
    FOR_EACH (const char, name, candidate->scan->runs) {
        if (draft_find(facts->draft, name))
            continue;
        const Scan *outside = scan_of(facts, name);
        if (outside && outside->acts)
            verdict.objection = "also runs others that are not selected";
    }
    return verdict;
}

static Verdict judge_helper(const RoleFacts *facts, const Candidate *candidate)
{
    const Candidate *includer = g_hash_table_lookup(facts->includers, candidate->notebook);
    if (!includer)
        return is_a_step;
    return (Verdict){g_strdup_printf("a helper: %s includes it with %%run", includer->id)};
}

// The first other notebook of the draft that the candidate launches, or NULL.
static const char *find_launched(const RoleFacts *facts, const Candidate *candidate)
{
    FOR_EACH (const Launch, launch, candidate->scan->launches)
        if (draft_find(facts->draft, launch->name) && !streq(launch->name, candidate->notebook))
            return launch->name;
    return NULL;
}

// The first notebook of the draft whose name a launched absolute path ends in, or NULL. Such a path was probably
// written for another copy of the project.
static const char *find_launched_copy(const RoleFacts *facts, const Candidate *candidate)
{
    FOR_EACH (const Launch, launch, candidate->scan->launches) {
        if (!launch->name || *launch->name != '/')
            continue;
        for (const char *slash = launch->name; slash; slash = strchr(slash + 1, '/'))
            if (draft_find(facts->draft, slash + 1))
                return slash + 1;
    }
    return NULL;
}

// The first other notebook of the draft whose name stands in the candidate's text, or NULL.
static const char *find_mentioned(RoleFacts *facts, const Candidate *candidate)
{
    const Notebook *source = source_of(facts, candidate);
    FOR_EACH (const Candidate, other, facts->draft->candidates) {
        if (facts->name_searches >= MOST_NAME_SEARCHES)
            break;
        facts->name_searches++;
        g_autofree char *base = g_path_get_basename(other->notebook);
        g_autofree char *word = g_strconcat(strlen(base) < SHORTEST_TELLING_NAME ? "./" : "", base, NULL);
        if (other != candidate && notebook_mentions(source, word))
            return other->notebook;
    }
    return NULL;
}

static bool launches_computed_name(const Scan *scan)
{
    FOR_EACH (const Launch, launch, scan->launches)
        if (!launch->name)
            return true;
    return false;
}

// Why running the draft's notebooks in its place would not be the same as what a scan launches, or NULL.
static const char *objection_from_launches(const RoleFacts *facts, const Scan *scan)
{
    const char *objection = NULL;
    FOR_EACH (const Launch, launch, scan->launches) {
        if (!launch->name)
            objection = "computes the names that it launches";
        else if (!draft_find(facts->draft, launch->name))
            objection = "also launches others that are not selected";
        else if (launch->with_arguments && !objection)
            objection = "passes arguments";
    }
    return objection;
}

// Whether it creates or removes anything, beyond what a helper does that others %run too.
static bool changes_anything(const RoleFacts *facts, const Scan *scan)
{
    bool has_shared_helper = false;
    FOR_EACH (const char, name, scan->runs) {
        const Scan *target = scan_of(facts, name);
        if (!target || !target->acts)
            continue;
        if (run_count(facts, name) == 1)
            return true;
        has_shared_helper = true;
    }
    if (has_shared_helper)
        return false;
    FOR_EACH (const Access, access, scan->accesses)
        if (access->writes)
            return true;
    return scan->schemas->len > 0;
}

static Verdict master_that_launches(const char *what, const char *objection)
{
    return (Verdict){g_strdup_printf("a master notebook: it launches %s", what), objection};
}

static Verdict judge_master_by_launch(RoleFacts *facts, const Candidate *candidate)
{
    const char *objection = objection_from_launches(facts, candidate->scan);
    const char *launched = find_launched(facts, candidate);
    if (launched) {
        if (!objection && changes_anything(facts, candidate->scan))
            objection = "also creates or removes something";
        return master_that_launches(launched, objection);
    }
    const char *copy = find_launched_copy(facts, candidate);
    if (copy && !streq(copy, candidate->notebook)) {
        g_autofree char *what = g_strconcat("a ", copy, NULL);
        return master_that_launches(what, "finds that in another folder");
    }
    if (!launches_computed_name(candidate->scan))
        return is_a_step;
    if (is_called(candidate, master_names))
        return master_that_launches("other notebooks", objection);
    // Names that are computed usually still stand somewhere in the text.
    const char *mentioned = find_mentioned(facts, candidate);
    return mentioned ? master_that_launches(mentioned, objection) : is_a_step;
}

static bool is_created_again(const GPtrArray *changes, guint dropped)
{
    const SchemaChange *drop = changes->pdata[dropped];
    for (guint i = dropped + 1; i < changes->len; i++) {
        const SchemaChange *change = changes->pdata[i];
        // Creating a catalog anew makes up for dropping its schemas, but not the other way round.
        if (change->verb == SCHEMA_DROP || (drop->is_catalog && !change->is_catalog))
            continue;
        if (qualifiers_overlap(change->catalog, drop->catalog) && qualifiers_overlap(change->schema, drop->schema))
            return true;
    }
    return false;
}

static Verdict judge_teardown_of_schemas(const Scan *scan)
{
    Verdict verdict = is_a_step;
    for (guint i = 0; i < scan->schemas->len; i++) {
        const SchemaChange *change = scan->schemas->pdata[i];
        if (change->verb != SCHEMA_DROP)
            verdict.objection = "also creates one";
        else if (!verdict.role && !is_created_again(scan->schemas, i))
            verdict.role = g_strdup_printf("a teardown: line %d drops a %s for good", change->line,
                                           change->is_catalog ? "catalog" : "schema");
    }
    return verdict;
}

// Emptying tables may well be a step. So this is suspected only of a notebook with a name such as "reset", and even
// that is never left out without asking.
static Verdict judge_teardown_of_data(const RoleFacts *facts, const Candidate *candidate)
{
    if (candidate->scan->writes_data)
        return is_a_step;
    FOR_EACH (const Access, access, candidate->scan->accesses) {
        bool removes_earlier_work = access->removes && g_hash_table_contains(facts->written, access->name);
        if (!removes_earlier_work || !is_called(candidate, teardown_names))
            continue;
        char *role = g_strdup_printf("a teardown: line %d removes %s, which an earlier notebook writes to",
                                     access->line, access->name);
        return (Verdict){role, "drops no schema"};
    }
    if (candidate->barrier && is_called(candidate, sure_teardown_names))
        return (Verdict){g_strdup("a teardown, by its name"), "could not be analysed"};
    return is_a_step;
}

static Verdict judge_pipeline_source(const Scan *scan)
{
    if (!scan->pipeline_line)
        return is_a_step;
    return (Verdict){g_strdup_printf("the source of a declarative pipeline: see line %d", scan->pipeline_line)};
}

static Verdict judge(RoleFacts *facts, const Candidate *candidate)
{
    if (!candidate->scan || candidate->named)
        return is_a_step;
    Verdict verdict = judge_pipeline_source(candidate->scan);
    if (!verdict.role)
        verdict = judge_master_by_run(facts, candidate);
    if (!verdict.role)
        verdict = judge_helper(facts, candidate);
    if (!verdict.role)
        verdict = judge_master_by_launch(facts, candidate);
    if (!verdict.role)
        verdict = judge_teardown_of_schemas(candidate->scan);
    if (!verdict.role)
        verdict = judge_teardown_of_data(facts, candidate);
    if (candidate->scan->writes_data)
        verdict.objection = "also writes data";
    return verdict;
}

static void record_runs(RoleFacts *facts, const Scan *scan)
{
    FOR_EACH (char, name, scan->runs) {
        guint count = run_count(facts, name) + 1;
        g_hash_table_insert(facts->run_counts, name, GUINT_TO_POINTER(count));
    }
}

static void record_includer(RoleFacts *facts, Candidate *candidate)
{
    g_autoptr(GPtrArray) included = loader_included(facts->analysis->loader, candidate->notebook);
    FOR_EACH (char, name, included)
        if (!g_hash_table_contains(facts->includers, name))
            g_hash_table_insert(facts->includers, name, candidate);
}

static void record_writes(RoleFacts *facts, const Scan *scan)
{
    FOR_EACH (const Access, access, scan->accesses) {
        if (!access->writes || access->removes)
            continue;
        g_autofree char *name = g_strdup(access->name);
        do {
            g_hash_table_add(facts->written, g_strdup(name));
        } while (path_cut_last_part(name));
    }
}

void roles_find_steps(Draft *draft, const Analysis *analysis, GPtrArray *steps, GPtrArray *others)
{
    g_autoptr(GHashTable) run_counts = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) includers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) outside_scans = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    RoleFacts facts = {draft, analysis, run_counts, includers, outside_scans, written};
    FOR_EACH (const Candidate, candidate, draft->candidates)
        if (candidate->scan)
            record_runs(&facts, candidate->scan);
    FOR_EACH (Candidate, candidate, draft->candidates)
        if (candidate->scan && !is_master_by_run(&facts, candidate))
            record_includer(&facts, candidate);

    FOR_EACH (Candidate, candidate, draft->candidates) {
        Verdict verdict = judge(&facts, candidate);
        if (!verdict.role) {
            g_ptr_array_add(steps, candidate);
        } else if (verdict.objection) {
            candidate->unclear_role =
                g_strdup_printf("%s looks like %s, but it %s", candidate->id, verdict.role, verdict.objection);
            g_ptr_array_add(steps, candidate);
        } else {
            draft_leave_out(draft, candidate->id, verdict.role);
            g_ptr_array_add(others, candidate);
        }
        g_free(verdict.role);
        if (candidate->scan)
            record_writes(&facts, candidate->scan);
    }
}
