#include "scan/launch_check.h"

#include "notebook/references.h"
#include "scan/values/findings.h"

// What may stand around the dots in `dbutils.notebook.run`, also where a line is continued.
#define BLANKS " \t\n\\"

static bool is_name_letter(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

// Whether the text before `at` ends in "dbutils.".
static bool follows_dbutils(const char *text, const char *at)
{
    const char *end = at;
    while (end > text && strchr(BLANKS ".", end[-1]))
        end--;
    size_t length = strlen("dbutils");
    return (size_t)(end - text) >= length && strncmp(end - length, "dbutils", length) == 0;
}

// Whether a word "notebook" is a part of `notebook.run`, or of a `dbutils.notebook` that is passed on as a whole, as by
// `nb = dbutils.notebook` or Scala's `import dbutils.notebook._`. *end gets the end of that.
static bool may_lead_to_run(const char *text, const char *word, const char **end)
{
    *end = word + strlen("notebook");
    if (is_name_letter(**end) || (word > text && is_name_letter(word[-1])))
        return false;
    const char *dot = skip_blanks(g_str_has_prefix(*end, "()") ? *end + strlen("()") : *end);
    const char *member = *dot == '.' ? skip_blanks(dot + 1) : "";
    if (!g_ascii_isalpha(*member))
        return follows_dbutils(text, word);
    if (!g_str_has_prefix(member, "run") || is_name_letter(member[strlen("run")]))
        return false;
    *end = member + strlen("run");
    return true;
}

static bool is_comment(const char *line)
{
    line += strspn(line, " \t");
    return *line == '#' || g_str_has_prefix(line, "//") || g_str_has_prefix(line, "--");
}

// Whether the cell's text launches anything in a line at which the walk saw no launch.
static bool has_unfollowed_launch(ScanWalk *walk, const char *name, const NotebookCell *cell)
{
    const char *counted = cell->text, *end = NULL;
    int line = cell->line;
    bool line_is_comment = is_comment(cell->text);
    for (const char *word = strstr(cell->text, "notebook"); word; word = strstr(end, "notebook")) {
        if (!may_lead_to_run(cell->text, word, &end))
            continue;
        for (; counted < end; counted++) {
            if (*counted == '\n') {
                line++;
                line_is_comment = is_comment(counted + 1);
            }
        }
        if (line_is_comment)
            continue;
        // Code that was lost track of may have reached even a line that was followed, and with another name.
        if (walk->lost_track || !launch_was_noted(walk, name, line))
            return true;
    }
    return false;
}

static bool has_computed_name(const Scan *scan)
{
    FOR_EACH (const Launch, launch, scan->launches)
        if (!launch->name)
            return true;
    return false;
}

// The context need not hold the scanned notebook itself.
static const Notebook *find_notebook(const ScanWalk *walk, const char *name)
{
    return streq(name, walk->name) ? walk->notebook : g_hash_table_lookup(walk->context->notebooks, name);
}

// The names (borrowed) of the scanned notebook and of all that it %runs. The walk may have ended before it got to them.
static GPtrArray *find_included(ScanWalk *walk)
{
    GPtrArray *names = walk_array(walk);
    GHashTable *seen = walk_table(walk);
    g_ptr_array_add(names, (char *)walk->name);
    g_hash_table_add(seen, (char *)walk->name);
    for (guint i = 0; i < names->len; i++) {
        const char *name = names->pdata[i];
        const Notebook *notebook = find_notebook(walk, name);
        if (!notebook)
            continue;
        g_autoptr(GPtrArray) targets = notebook_run_targets(notebook, name, walk->context->root);
        FOR_EACH (const char, target, targets) {
            char *kept = (char *)walk_text(walk, target, strlen(target));
            if (g_hash_table_add(seen, kept))
                g_ptr_array_add(names, kept);
        }
    }
    return names;
}

bool may_launch_unknown(ScanWalk *walk)
{
    // Without a barrier all was understood, and nothing is launched, since a launch is a barrier too.
    if (!walk->scan->barrier)
        return false;
    if (has_computed_name(walk->scan))
        return true;
    const GPtrArray *names = find_included(walk);
    FOR_EACH (const char, name, names) {
        const Notebook *included = find_notebook(walk, name);
        if (!included)
            continue;
        FOR_EACH (const NotebookCell, cell, included->cells)
            if (!text_in(cell->magic, INERT_MAGICS) && has_unfollowed_launch(walk, name, cell))
                return true;
    }
    return false;
}
