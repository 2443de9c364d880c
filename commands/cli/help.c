#include "cli/help.h"

#include "base/each.h"
#include "cli/terminal.h"

#include <string.h>

#define LABEL_WIDTH 26
#define LINE_WIDTH 80

char *help_usage(const Command *group, const Command *command)
{
    GString *usage = g_string_new(NULL);
    if (group)
        g_string_append_printf(usage, "%s ", group->name);
    g_string_append(usage, command->name);
    const char *operands = command->run ? command->operands : "VERB";
    if (operands)
        g_string_append_printf(usage, " %s", operands);
    g_string_append(usage, " [options]");
    return g_string_free(usage, false);
}

char *help_option_label(const Option *option)
{
    GString *label = g_string_new(NULL);
    if (option->letter)
        g_string_append_printf(label, "-%c, ", option->letter);
    g_string_append_printf(label, "--%s", option->name);
    if (option->placeholder)
        g_string_append_printf(label, " %s", option->placeholder);
    return g_string_free(label, false);
}

static void print_row(const char *label, const char *text)
{
    g_autoptr(GString) row = g_string_new(NULL);
    g_string_printf(row, "  %-*s", LABEL_WIDTH - 2, label);
    gsize column = row->len > LABEL_WIDTH ? LINE_WIDTH : LABEL_WIDTH;
    g_auto(GStrv) words = g_strsplit(text, " ", -1);
    for (char **word = words; *word; word++) {
        if (column + strlen(*word) >= LINE_WIDTH) {
            g_string_append_printf(row, "\n%*s", LABEL_WIDTH, "");
            column = LABEL_WIDTH;
        }
        g_string_append_printf(row, " %s", *word);
        column += 1 + strlen(*word);
    }
    print("%s\n", row->str);
}

void help_print(const Command *group, const Command *command)
{
    g_autofree char *usage = help_usage(group, command);
    print("Usage: databricks-run %s\n\n%c%s.\n", usage, g_ascii_toupper(*command->summary), command->summary + 1);
    if (command->examples) {
        print_styled(STYLE_BOLD, "\nExamples:\n");
        g_auto(GStrv) lines = g_strsplit(command->examples, "\n", -1);
        for (char **line = lines; *line && **line; line++)
            print("  %s\n", *line);
    }
    if (command->verbs)
        print_styled(STYLE_BOLD, "\nVerbs (each has its own --help):\n");
    for (const Command *verb = command->verbs; verb && verb->name; verb++)
        print_row(verb->name, verb->summary);
    print_styled(STYLE_BOLD, "\nOptions:\n");
    g_autoptr(GPtrArray) options = command_options(command);
    FOR_EACH (const Option, option, options) {
        g_autofree char *label = help_option_label(option);
        print_row(label, option->help);
    }
    if (command != commands[0])
        return;
    print_styled(STYLE_BOLD, "\nCommands (the first word, `run` if there is none; each has its own --help):\n");
    for (const Command *const *other = commands; *other; other++)
        if (!command_is_hidden(*other))
            print_row((*other)->name, (*other)->summary);
}
