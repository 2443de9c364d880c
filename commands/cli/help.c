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

const char *help_topic_title(Topic topic)
{
    static const char *const titles[TOPICS] = {
        [TOPIC_EVERYDAY] = "Options",
        [TOPIC_CHOOSING] = "Choosing what runs",
        [TOPIC_FAILURES] = "When something goes wrong",
        [TOPIC_COMPUTE] = "Compute, and how runs are sent",
        [TOPIC_REPORTS] = "Reports",
        [TOPIC_GENERAL] = "General options",
    };
    return titles[topic];
}

GPtrArray *help_topic_options(const GPtrArray *options, Topic topic)
{
    GPtrArray *found = g_ptr_array_new();
    FOR_EACH (const Option, option, options)
        if (option->topic == topic)
            g_ptr_array_add(found, (Option *)option);
    return found;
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

static void print_options(const Command *command)
{
    g_autoptr(GPtrArray) all = command_options(command);
    for (Topic topic = 0; topic < TOPICS; topic++) {
        g_autoptr(GPtrArray) options = help_topic_options(all, topic);
        if (options->len > 0)
            print_styled(STYLE_BOLD, "\n%s:\n", help_topic_title(topic));
        FOR_EACH (const Option, option, options) {
            g_autofree char *label = help_option_label(option);
            print_row(label, option->help);
        }
    }
}

static void print_commands(void)
{
    const CommandHeading *next = command_headings;
    for (const Command *const *command = commands; *command; command++) {
        if (*command == next->first) {
            print_styled(STYLE_BOLD, "\n%s:\n", next->title);
            next++;
        }
        if (!command_is_hidden(*command))
            print_row((*command)->name, (*command)->summary);
    }
    print("\nThe command is the first word, and `run` if there is none. Each has a --help.\n");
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
    print_options(command);
    if (command == commands[0])
        print_commands();
}
