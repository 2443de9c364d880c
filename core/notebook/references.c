#include "notebook/references.h"

#include "base/each.h"
#include "base/path.h"
#include "base/text.h"

#include <string.h>

static char *absolute_root(const char *root)
{
    return g_canonicalize_filename(workspace_plain_path(root ? root : UNNAMED_ROOT), "/");
}

char *notebook_absolute_path(const char *root, const char *from, const char *target)
{
    g_autofree char *top = absolute_root(root);
    g_autofree char *self = g_canonicalize_filename(workspace_plain_path(from), top);
    g_autofree char *folder = g_path_get_dirname(self);
    return g_canonicalize_filename(workspace_plain_path(target), folder);
}

char *notebook_resolve(const char *root, const char *from, const char *target)
{
    g_autofree char *top = absolute_root(root);
    g_autofree char *path = notebook_absolute_path(root, from, target);
    size_t length = streq(top, "/") ? 0 : strlen(top);
    return g_strdup(strncmp(path, top, length) == 0 && path[length] == '/' ? path + length + 1 : path);
}

// The path at the start of a %run cell's text, without its quotes. *rest is what follows it.
static char *parse_run_path(const char *text, const char **rest)
{
    text += strspn(text, " \t\n");
    bool quoted = *text == '"' || *text == '\'';
    const char closing[] = {*text, '\n', '\0'};
    const char *start = quoted ? text + 1 : text;
    const char *end = start + strcspn(start, quoted ? closing : " \t\n");
    *rest = quoted && *end ? end + 1 : end;
    return g_strndup(start, (gsize)(end - start));
}

char *notebook_run_target(const char *root, const char *from, const char *text, const char **rest)
{
    const char *after_path = NULL;
    g_autofree char *path = parse_run_path(text, &after_path);
    if (rest)
        *rest = after_path;
    return notebook_resolve(root, from, path);
}

bool notebook_runs_with_arguments(const Notebook *notebook)
{
    FOR_EACH (const NotebookCell, cell, notebook->cells) {
        if (!streq(cell->magic, "run"))
            continue;
        const char *arguments = NULL;
        g_free(parse_run_path(cell->text, &arguments));
        if (strchr(arguments, '$'))
            return true;
    }
    return false;
}

const char *notebook_stray_magic(const char *text)
{
    const char *mark = "\n# MAGIC %", *found = strstr(text, mark);
    return found ? found + strlen(mark) : NULL;
}

GPtrArray *notebook_run_targets(const Notebook *notebook, const char *name, const char *root)
{
    GPtrArray *targets = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const NotebookCell, cell, notebook->cells) {
        if (streq(cell->magic, "run"))
            g_ptr_array_add(targets, notebook_run_target(root, name, cell->text, NULL));
        for (const char *at = cell->text; streq(cell->magic, "python") && (at = notebook_stray_magic(at));)
            if (g_str_has_prefix(at, "run "))
                g_ptr_array_add(targets, notebook_run_target(root, name, at + strlen("run "), NULL));
    }
    return targets;
}

bool may_install_files(const char *text)
{
    static const char *const signs[] = {
        "/",           "$",    "{{",   " .",    "\".",  "'.",   "-r ",   "-e ",           "-e.",        "-c ",
        "-f ",         ".txt", ".whl", ".tar.", ".zip", ".yml", ".yaml", "--requirement", "--editable", "--constraint",
        "--find-links"};
    for (size_t i = 0; i < G_N_ELEMENTS(signs); i++)
        if (strstr(text, signs[i]))
            return true;
    return false;
}

static bool in_word(char c)
{
    return g_ascii_isalnum(c) || c == '_';
}

bool notebook_mentions(const Notebook *notebook, const char *word)
{
    size_t length = strlen(word);
    FOR_EACH (const NotebookCell, cell, notebook->cells) {
        if (!length || streq(cell->magic, "md"))
            continue;
        for (const char *at = cell->text; (at = strstr(at, word)); at++)
            if ((at == cell->text || !in_word(at[-1])) && !in_word(at[length]))
                return true;
    }
    return false;
}
