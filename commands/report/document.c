#include "report/document.h"

#include "base/each.h"
#include "cli/terminal.h"
#include "history/describe.h"

#include <string.h>

void print_invocation_document(const cJSON *head, const Invocation *invocation)
{
    if (!invocation_has_plan(invocation)) {
        print_json(head);
        return;
    }
    g_autofree char *opening = json_print_pretty(head);
    *strrchr(opening, '\n') = '\0'; // the closing brace comes after the notebooks
    print_json_text(opening);
    const char *separator = ",\n\t\"notebooks\":\t[";
    FOR_EACH (const Attempt, attempt, invocation->attempts) {
        g_autoptr(cJSON) notebook = attempt_describe(attempt);
        g_autofree char *text = json_print_pretty(notebook);
        g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
        g_autofree char *indented = g_strjoinv("\n\t\t", lines);
        print_json_text(separator);
        print_json_text(indented);
        separator = ", ";
    }
    print_json_text("]\n}\n");
}
