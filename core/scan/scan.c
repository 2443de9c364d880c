// Walks a notebook's cells, and those of the notebooks that it %runs. The state that all parts share is in
// values/walk.h.
#include "scan/scan.h"

#include "notebook/references.h"
#include "scan/evaluation/functions.h"
#include "scan/evaluation/modules.h"
#include "scan/evaluation/statements.h"
#include "scan/launch_check.h"
#include "scan/libraries/library.h"
#include "scan/sql/query.h"
#include "scan/sql/statements.h"
#include "scan/values/used_files.h"
#include "scan/values/variables.h"

Scanner *scanner_new(const ScanProject *project)
{
    Scanner *scanner = g_new0(Scanner, 1);
    scanner->python = python_pattern();
    scanner->sql = sql_pattern();
    scanner->library = library_new();
    scanner->keywords = sql_keywords();
    scanner->parsed = g_hash_table_new(NULL, NULL);
    scanner->kept = g_ptr_array_new_with_free_func((GDestroyNotify)notebook_unref);
    scanner->project = *project;
    scanner->index = project_index_new(project);
    scanner->lone_files = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_ptr_array_unref);
    scanner->shared_modules = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    scanner->trials = g_ptr_array_new_with_free_func(module_trial_free);
    return scanner;
}

void scanner_trust(Scanner *scanner, const char *package)
{
    library_trust(scanner->library, package);
}

void scanner_free(Scanner *scanner)
{
    pattern_free(scanner->python);
    pattern_free(scanner->sql);
    g_hash_table_unref(scanner->library);
    g_hash_table_unref(scanner->keywords);
    g_hash_table_unref(scanner->parsed);
    g_ptr_array_unref(scanner->kept);
    g_hash_table_unref(scanner->lone_files);
    g_hash_table_unref(scanner->shared_modules);
    g_ptr_array_unref(scanner->trials);
    project_index_free(scanner->index);
    pool_clear(&scanner->pool);
    g_free(scanner);
}

// Many notebooks %run the same few, so those are parsed once.
static const PythonNode *parse_cell(ScanWalk *walk, const Notebook *notebook, const NotebookCell *cell, Pool *nodes)
{
    Scanner *scanner = walk->scanner;
    bool magic = !streq(cell->magic, "python"); // of which only the first line is not Python
    const char *text = cell->text + (magic ? strcspn(cell->text, "\n") : 0);
    if (!walk->frame.helper)
        return python_parse(scanner->python, nodes, &walk->pool, text, cell->line);
    PythonNode *block = g_hash_table_lookup(scanner->parsed, cell);
    if (!block) {
        block = python_parse(scanner->python, &scanner->pool, &scanner->pool, text, cell->line);
        g_hash_table_insert(scanner->parsed, (NotebookCell *)cell, block);
        g_ptr_array_add(scanner->kept, notebook_ref((Notebook *)notebook));
    }
    return block;
}

static void walk_python(ScanWalk *walk, const Notebook *notebook, const NotebookCell *cell)
{
    g_auto(Pool) nodes = {0};
    guint functions = walk->functions;
    const PythonNode *block = parse_cell(walk, notebook, cell, &nodes);
    for (const PythonNode *statement = block->a; statement; statement = statement->next) {
        PythonNode alone = *statement; // so that what follows a certain `raise` is still seen
        alone.next = NULL;
        python_execute(walk, &alone);
    }
    if (block->line) {
        walk_to_line(walk, block->line);
        note_lost_track(walk, "has Python that is not understood");
    }
    if (walk->functions != functions) // they may be called from later cells
        pool_adopt(&walk->pool, &nodes);
}

// Gives the names (char *) of the `$name="value"` arguments, and sets their values.
static GPtrArray *pass_arguments(ScanWalk *walk, const char *text)
{
    GPtrArray *names = walk_array(walk);
    while (*(text += strspn(text, " \t\n"))) {
        size_t length = strcspn(text, "=\n");
        const char *end =
            *text == '$' && g_str_has_prefix(text + length, "=\"") ? strchr(text + length + 2, '"') : NULL;
        if (!end && *text != '#')
            note_barrier(walk, "has more than a notebook and its arguments after %%run");
        if (!end) {
            text += strcspn(text, "\n");
            continue;
        }
        const char *name = walk_text(walk, text + 1, length - 1), *value = text + length + 2;
        Variable *argument = scope_variable(walk, walk->session, walk_join(walk, "argument", " ", name), NULL);
        variable_set(walk, argument, sql_substitute(walk, walk_text(walk, value, (gsize)(end - value))));
        g_ptr_array_add(names, (char *)name);
        text = end + 1;
    }
    return names;
}

static void walk_notebook(ScanWalk *walk, const Notebook *notebook, const char *name);

static void walk_run(ScanWalk *walk, const char *text, const char *from)
{
    const char *rest = NULL;
    g_autofree char *target = notebook_run_target(walk->context->root, from, text, &rest);
    const Notebook *helper = g_hash_table_lookup(walk->context->notebooks, target);
    GPtrArray *arguments = pass_arguments(walk, rest);
    if (!helper) {
        walk->scan->has_unseen_code = true;
        note_lost_track(walk, "runs %s, which was not found", target);
    } else if (g_ptr_array_find_with_equal_func(walk->running, target, g_str_equal, NULL)) {
        note_barrier(walk, "runs %s in a circle", target);
    } else if (walk_descend(walk)) {
        const char *outer = walk->frame.helper;
        walk->frame.helper = walk_text(walk, target, strlen(target));
        walk_notebook(walk, helper, walk->frame.helper);
        walk->frame.helper = outer;
        walk->depth--;
    }
    FOR_EACH (const char, name, arguments) { // they may or may not outlast the %run
        ScanValue *passed = session_get(walk, "argument", name);
        session_set(walk, "argument", name, value_either(walk, passed, session_get(walk, "widget", name)));
    }
}

// These may or may not be obeyed.
static void walk_stray_magics(ScanWalk *walk, const NotebookCell *cell, const char *from)
{
    for (const char *at = cell->text; (at = notebook_stray_magic(at));) {
        Mark start = variables_mark(walk);
        if (g_str_has_prefix(at, "run "))
            walk_run(walk, walk_text(walk, at, strcspn(at, "\n")) + strlen("run "), from);
        else if (!g_str_has_prefix(at, "md"))
            python_magic(walk, walk_text(walk, at - 1, strcspn(at - 1, "\n")));
        variables_blur(walk, start);
    }
}

// Only `ls` and `head`, which are what notebooks use it for.
static void walk_fs(ScanWalk *walk, const NotebookCell *cell)
{
    g_auto(GStrv) words = NULL;
    if (g_shell_parse_argv(cell->text, NULL, &words, NULL) && g_strv_length(words) == 2 && text_in(words[0], "ls head"))
        note_path(walk, value_substring(walk, words[1], strlen(words[1])), USE_READ, NULL);
    else
        note_barrier(walk, "has a %%fs cell");
}

static void walk_notebook(ScanWalk *walk, const Notebook *notebook, const char *name)
{
    bool first_time = g_hash_table_add(walk->noted, (char *)walk_join(walk, "notebook", " ", name));
    g_ptr_array_add(walk->running, (char *)name);
    g_autofree char *environment = environment_describe(&notebook->environment);
    note_installation(walk, environment);
    FOR_EACH (const NotebookCell, cell, notebook->cells) {
        size_t length = strlen(cell->text);
        walk->budget += first_time ? STEPS_PER_BYTE * length : 0;
        walk_to_line(walk, cell->line);
        note_magic(walk, cell->magic, cell->text);
        if (!walk_spend(walk, 1 + length / BYTES_PER_STEP) || text_in(cell->magic, INERT_MAGICS))
            continue;
        if (streq(cell->magic, "python"))
            walk_stray_magics(walk, cell, name);
        if (text_in(cell->magic, "python " HARMLESS_MAGICS))
            walk_python(walk, notebook, cell);
        else if (streq(cell->magic, "sql"))
            sql_scan(walk, value_text(walk, cell->text), cell->line, NULL);
        else if (streq(cell->magic, "run"))
            walk_run(walk, cell->text, name);
        else if (streq(cell->magic, "fs"))
            walk_fs(walk, cell);
        else
            note_barrier(walk, "has a %%%s cell", cell->magic);
    }
    g_ptr_array_set_size(walk->running, (gint)walk->running->len - 1);
}

// NULL if the notebook changes a module, and those are shared.
static Scan *try_scan(Scanner *scanner, const Notebook *notebook, const char *name, const ScanContext *context,
                      bool shares_nothing)
{
    g_autoptr(Scan) scan = scan_new();
    g_ptr_array_extend_and_steal(scan->runs, notebook_run_targets(notebook, name, context->root));
    scan->only_runs = scan->runs->len > 0;

    g_auto(ScanWalk) walk = {scanner, context, notebook, name, scan, .budget = STEPS_FOR_ANY_NOTEBOOK};
    walk.shares_nothing = shares_nothing;
    python_start(&walk);
    walk_notebook(&walk, notebook, name);
    callbacks_walk_again(&walk, 0, (Mark){walk.first_callback});
    walk_spend(&walk, 0);
    scan->unknown_launches = may_launch_unknown(&walk);
    return walk.needs_own_modules ? NULL : g_steal_pointer(&scan);
}

Scan *scan_notebook(Scanner *scanner, const Notebook *notebook, const char *name, const ScanContext *context)
{
    Scan *scan = try_scan(scanner, notebook, name, context, false);
    return scan ? scan : try_scan(scanner, notebook, name, context, true);
}
