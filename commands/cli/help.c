#include "cli/help.h"

#include "base/each.h"
#include "cli/terminal.h"

#include <string.h>

#define LABEL_WIDTH 26
#define LINE_WIDTH 80

char *help_usage(const Command *group, const Command *command)
{
    const char *operands = command->run ? command->operands : "VERB";
    return g_strdup_printf("%s%s%s%s%s [options]", group ? group->name : "", group ? " " : "", command->name,
                           operands ? " " : "", operands ? operands : "");
}

char *help_option_label(const Option *option)
{
    char letter[] = {'-', option->letter, ',', ' ', '\0'};
    return g_strdup_printf("%s--%s%s%s", option->letter ? letter : "", option->name, option->placeholder ? " " : "",
                           option->placeholder ? option->placeholder : "");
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
