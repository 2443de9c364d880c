#include "report/document.h"

#include "base/each.h"
#include "cli/terminal.h"
#include "history/describe.h"

#include <string.h>

// A document is printed in pieces of about this size, so that neither it nor the number of writes grows large.
#define PIECE_SIZE 65536

// Adds JSON that stands `depth` levels deep in the whole.
static void append_indented(GString *piece, const char *text, guint depth)
{
    for (const char *at = text; *at; at++) {
        g_string_append_c(piece, *at);
        for (guint i = 0; *at == '\n' && i < depth; i++)
            g_string_append(piece, "  ");
    }
}

static void append_notebooks(GString *piece, const Invocation *invocation, guint depth)
{
    append_indented(piece, ",\n  \"notebooks\": [", depth);
    const char *separator = "";
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        g_autoptr(cJSON) notebook = attempt_describe(attempt);
        json_merge(notebook, attempt->output.printout);
        g_autofree char *text = json_print_pretty(notebook);
        g_string_append(piece, separator);
        append_indented(piece, text, depth + 2);
        separator = ", ";
        if (piece->len >= PIECE_SIZE) {
            print_json_text(piece->str);
            g_string_truncate(piece, 0);
        }
    }
    append_indented(piece, "]\n}", depth);
}

static void print_document(const cJSON *head, const Invocation *invocation, guint depth)
{
    g_autoptr(GString) piece = g_string_new(NULL);
    g_autofree char *opening = json_print_pretty(head);
    if (invocation_has_plan(invocation))
        *strrchr(opening, '\n') = '\0'; // the closing brace comes after the notebooks
    append_indented(piece, opening, depth);
    if (invocation_has_plan(invocation))
        append_notebooks(piece, invocation, depth);
    print_json_text(piece->str);
}

void print_invocation_document(const cJSON *head, const Invocation *invocation)
{
    print_document(head, invocation, 0);
    print_json_text("\n");
}

void document_list_print(DocumentList *list, const cJSON *head, const Invocation *invocation)
{
    print_json_text(list->has_begun ? ", " : "[");
    list->has_begun = true;
    print_document(head, invocation, 1);
}

void document_list_end(const DocumentList *list)
{
    print_json_text(list->has_begun ? "]\n" : "[]\n");
}
