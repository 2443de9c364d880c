#include "notebook/references.h"

#include "base/each.h"
#include "base/path.h"
#include "base/text.h"

#include <string.h>

char *notebook_resolve(const char *root, const char *from, const char *target)
{
    g_autofree char *top = g_canonicalize_filename(workspace_plain_path(root ? root : "/(root)"), "/");
    g_autofree char *self = g_canonicalize_filename(workspace_plain_path(from), top);
    g_autofree char *folder = g_path_get_dirname(self);
    g_autofree char *path = g_canonicalize_filename(workspace_plain_path(target), folder);
    size_t length = streq(top, "/") ? 0 : strlen(top);
    return g_strdup(strncmp(path, top, length) == 0 && path[length] == '/' ? path + length + 1 : path);
}

char *notebook_run_target(const char *root, const char *from, const char *text, const char **rest)
{
    text += strspn(text, " \t\n");
    bool quoted = *text == '"' || *text == '\'';
    size_t length = strcspn(text + quoted, !quoted ? " \t\n" : *text == '"' ? "\"\n" : "'\n");
    g_autofree char *target = g_strndup(text + quoted, length);
    const char *end = text + quoted + length;
    if (rest)
        *rest = end + (quoted && *end);
    return notebook_resolve(root, from, target);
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
