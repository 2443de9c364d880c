#include "cli/parse.h"

#include "base/each.h"
#include "base/text.h"

#include <getopt.h>
#include <string.h>

// What getopt_long() returns for an operand, for an option without its value, and for the first option's long name.
#define OPERAND 1
#define MISSING_VALUE ':'
#define FIRST_LONG 256

// Returns how many words name the command.
static int choose_command(Cli *cli, char **words)
{
    cli->command = command_find(words[0]);
    if (!cli->command) {
        cli->command = commands[0];
        return 0;
    }
    const Command *verb = command_find_verb(cli->command, words[1]);
    if (!verb)
        return 1;
    cli->group = cli->command;
    cli->command = verb;
    return 2;
}

static bool fail_unknown_option(const GPtrArray *options, const char *word, GError **error)
{
    g_autofree char *typed = g_strndup(word, strcspn(word, "="));
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    const char *longer = NULL;
    FOR_EACH (const Option, option, options) {
        char *name = g_strconcat("--", option->name, NULL);
        g_ptr_array_add(names, name);
        if (streq(name, typed))
            return fail(error, ERROR_USAGE, "%s takes no value", name);
        if (!longer && g_str_has_prefix(name, typed))
            longer = name;
    }
    g_autofree char *suggestion = text_suggestion(longer ? longer : typed, names);
    return fail(error, ERROR_USAGE, "unknown option '%s'.%s", typed, *suggestion ? suggestion : " See --help.");
}

// The option for a code from getopt_long(), or NULL. `word` is where it was typed.
static const Option *find_option(const GPtrArray *options, int code, const char *word)
{
    if (code >= FIRST_LONG) {
        const Option *option = options->pdata[code - FIRST_LONG];
        // getopt_long() takes abbreviations, which a new option would make ambiguous.
        bool abbreviated = strcspn(word + 2, "=") != strlen(option->name);
        return abbreviated ? NULL : option;
    }
    FOR_EACH (const Option, option, options)
        if (option->letter == code)
            return option;
    return NULL;
}

static bool check_value(const Cli *cli, const Option *option, const char *value, const char *word, GError **error)
{
    // An empty value is usually a variable that the shell didn't have, and so is a missing one.
    bool is_next_option = g_str_has_prefix(value, "--") && !strchr(word, '=');
    if (!*value || is_next_option)
        return fail(error, ERROR_USAGE, "--%s needs a value: --%s %s", option->name, option->name, option->placeholder);
    if (!g_utf8_validate(value, -1, NULL))
        return fail(error, ERROR_USAGE, "the value of --%s is not UTF-8: check the terminal's encoding", option->name);
    if (option_repeats(option))
        return true;
    FOR_EACH (const GivenOption, earlier, cli->given)
        if (earlier->option == option && !streq(earlier->typed, value))
            return fail(error, ERROR_USAGE, "--%s is given twice, as '%s' and '%s'", option->name, earlier->typed,
                        value);
    return true;
}

// Records what getopt_long() returned for the word that it began at.
static bool take_option(Cli *cli, const GPtrArray *options, int code, const char *word, GError **error)
{
    bool value_is_missing = code == MISSING_VALUE;
    const Option *option = find_option(options, value_is_missing ? optopt : code, word);
    if (!option)
        return fail_unknown_option(options, word, error);
    const char *value = option->flag || value_is_missing ? "" : optarg;
    if (!option->flag && !check_value(cli, option, value, word, error))
        return false;
    GivenOption *given = g_new(GivenOption, 1);
    *given = (GivenOption){option, value};
    g_ptr_array_add(cli->given, given);
    if (option_converts(option))
        return true;
    return option_store(option, value, error);
}

// SQL may open with "-- comment", and no option's name holds white space.
static bool opens_with_comment(const char *word)
{
    return g_str_has_prefix(word, "--") && g_ascii_isspace(word[strcspn(word, "= \n")]);
}

static bool read_options(Cli *cli, int argc, char **argv, GError **error)
{
    g_autoptr(GPtrArray) options = command_options(cli->command);
    g_autofree struct option *longs = g_new0(struct option, options->len + 1);
    g_autoptr(GString) shorts = g_string_new("-:"); // operands in place, and no messages of its own
    for (guint i = 0; i < options->len; i++) {
        const Option *option = options->pdata[i];
        option_prepare(option);
        longs[i] = (struct option){option->name, option->placeholder != NULL, NULL, FIRST_LONG + (int)i};
        if (option->letter)
            g_string_append_printf(shorts, "%c%s", option->letter, option->placeholder ? ":" : "");
    }
    bool ok = true;
    for (int at = 1;; at = optind) {
        if (at < argc && opens_with_comment(argv[at])) {
            g_ptr_array_add(cli->operands, argv[optind++]);
            continue;
        }
        int code = getopt_long(argc, argv, shorts->str, longs, NULL);
        if (code == -1)
            break;
        if (code == OPERAND)
            g_ptr_array_add(cli->operands, optarg);
        else if (!take_option(cli, options, code, argv[at], ok ? error : NULL))
            ok = false; // the first error is reported, and the other options are still read
    }
    while (optind < argc)
        g_ptr_array_add(cli->operands, argv[optind++]);
    return ok;
}

// The arguments without two of them, each after a space and ready for a shell. `verb` may be NULL.
static char *other_arguments(const Cli *cli, const char *command, const char *verb)
{
    GString *others = g_string_new(NULL);
    for (char **argument = cli->argv + 1; *argument; argument++) {
        g_autofree char *quoted = text_for_shell(*argument);
        if (*argument != command && *argument != verb)
            g_string_append_printf(others, " %s", quoted);
    }
    return g_string_free(others, false);
}

static bool fail_late_verb(const Cli *cli, const char *command, const char *verb, GError **error)
{
    g_autofree char *others = other_arguments(cli, command, verb);
    return fail(error, ERROR_USAGE, "'%s %s' is a command, and must come before the options: databricks-run %s %s%s",
                command, verb, command, verb, others);
}

// Without a command, a word that names one, or nearly does, is more likely a mistake than a notebook.
static bool check_no_stray_command(const Cli *cli, GError **error)
{
    const char *word = cli_operand(cli, 0);
    if (!word)
        return true;
    if (word == cli->argv[1] && !common_args.env && text_in(word, "help version"))
        return fail(error, ERROR_USAGE, "unknown command '%s'. Did you mean '--%s'?", word, word);
    const Command *stray = command_find(word);
    if (stray && command_find_verb(stray, cli_operand(cli, 1)))
        return fail_late_verb(cli, word, cli_operand(cli, 1), error);
    if (stray) {
        g_autofree char *others = other_arguments(cli, word, NULL);
        return fail(error, ERROR_USAGE,
                    "'%s' is a command, and a command must be the first word.\n"
                    "  For the command:             databricks-run %s%s\n"
                    "  For a notebook of that name: databricks-run%s --notebook %s",
                    word, word, others, others, word);
    }
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (const Command *const *command = commands; *command; command++)
        g_ptr_array_add(names, (char *)(*command)->name);
    const char *closest = word == cli->argv[1] ? text_closest(word, names) : NULL;
    if (!closest)
        return true;
    return fail(error, ERROR_USAGE,
                "unknown command '%s'. Did you mean '%s'? For a notebook of that name, use --notebook %s.", word,
                closest, word);
}

static bool fail_without_verb(const Cli *cli, GError **error)
{
    if (command_find_verb(cli->command, cli_operand(cli, 0)))
        return fail_late_verb(cli, cli->argv[1], cli_operand(cli, 0), error);
    g_autoptr(GPtrArray) verbs = g_ptr_array_new();
    for (const Command *verb = cli->command->verbs; verb->name; verb++)
        g_ptr_array_add(verbs, (char *)verb->name);
    g_autofree char *all = text_join(verbs, ", ", G_MAXUINT);
    g_autofree char *suggestion = text_suggestion(cli->argv[2] ? cli->argv[2] : "", verbs);
    return fail(error, ERROR_USAGE, "the word after '%s' must be one of: %s.%s", cli->command->name, all, suggestion);
}

static bool check_operands(const Cli *cli, GError **error)
{
    const char *wanted = cli->command->operands ? cli->command->operands : "";
    g_auto(GStrv) words = g_strsplit(wanted, " ", -1);
    for (guint i = cli->operands->len; i < g_strv_length(words); i++)
        if (*words[i] != '[')
            return fail(error, ERROR_USAGE, "%s is missing. See --help.", words[i]);
    const char *extra = strstr(wanted, "...") ? NULL : cli_operand(cli, g_strv_length(words));
    if (extra)
        return fail(error, ERROR_USAGE, "unexpected argument '%s'. See --help.", extra);
    FOR_EACH (const char, operand, cli->operands)
        if (!*operand || !g_utf8_validate(operand, -1, NULL))
            return fail(error, ERROR_USAGE, "an argument is %s", *operand ? "not UTF-8" : "empty");
    return true;
}

bool parse_command_line(Cli *cli, int argc, char **argv, GError **error)
{
    cli->argv = argv;
    cli->given = g_ptr_array_new_with_free_func(g_free);
    cli->operands = g_ptr_array_new();
    int words = choose_command(cli, argv + 1);
    g_autoptr(GError) cause = NULL;
    bool ok = read_options(cli, argc - words, argv + words, &cause);
    if (ok && (common_args.help || common_args.version))
        return true;
    // A wrong command also makes its options unknown, so it is reported first.
    if (!cli->command->run)
        return fail_without_verb(cli, error);
    if (words == 0 && !check_no_stray_command(cli, error))
        return false;
    return ok ? check_operands(cli, error) : fail_with(error, &cause);
}

bool parse_values(const Cli *cli, GError **error)
{
    FOR_EACH (const GivenOption, given, cli->given)
        if (option_converts(given->option) && !option_store(given->option, given->typed, error))
            return false;
    return true;
}
