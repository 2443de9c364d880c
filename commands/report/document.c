#include "report/document.h"

#include "base/each.h"
#include "cli/terminal.h"
#include "history/describe.h"

#include <string.h>

// Prints JSON that stands `depth` levels deep in the whole.
static void print_indented(const char *text, guint depth)
{
    g_autofree char *tabs = g_strnfill(depth, '\t');
    g_autofree char *line_break = g_strconcat("\n", tabs, NULL);
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_autofree char *indented = g_strjoinv(line_break, lines);
    print_json_text(indented);
}

static void print_document(const cJSON *head, const Invocation *invocation, guint depth)
{
    g_autofree char *opening = json_print_pretty(head);
    if (!invocation_has_plan(invocation)) {
        print_indented(opening, depth);
        return;
    }
    *strrchr(opening, '\n') = '\0'; // the closing brace comes after the notebooks
    print_indented(opening, depth);
    print_indented(",\n\t\"notebooks\":\t[", depth);
    const char *separator = "";
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        g_autoptr(cJSON) notebook = attempt_describe(attempt);
        json_merge(notebook, attempt->output.printout);
        g_autofree char *text = json_print_pretty(notebook);
        print_json_text(separator);
        print_indented(text, depth + 2);
        separator = ", ";
    }
    print_indented("]\n}", depth);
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
