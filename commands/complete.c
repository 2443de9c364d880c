// _complete: what may come next on a command line, for the scripts of `completion`. It never uses the network.
// The first line of its reply is "files", "folders" or "words". Each word follows on a line, with a tab and its help.
#include "base/each.h"
#include "base/text.h"
#include "bundle/job.h"
#include "bundle/open.h"
#include "cli/selection.h"
#include "plan/select/words.h"
#include "project/assemble.h"

#include <string.h>

// A command line, read up to the word under the cursor.
typedef struct {
    const Command *command;
    bool wants_command, wants_verb, only_operands;
    const Option *pending; // the option whose value is being typed
    const char *env, *project, *job;
    const char *word;
    int kept; // how much of the word stands before the value, as in --env=dev and +gold/report
} TypedLine;

// The last word is the one being typed, even if it is empty or its quote is still open.
static GStrv split_line(const char *text)
{
    static const char *const endings[] = {"''", "'", "\""};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *whole = g_strconcat(text, endings[i], NULL);
        GStrv words;
        if (g_shell_parse_argv(whole, NULL, &words, NULL))
            return words;
    }
    return NULL;
}

// The option that a word names. *value is what is attached to it, as in -edev and --env=dev, or NULL.
static const Option *find_option(const Command *command, const char *word, const char **value)
{
    g_autoptr(GPtrArray) options = command_options(command);
    FOR_EACH (const Option, option, options) {
        if (word[0] == '-' && option->letter && word[1] == option->letter) {
            *value = word[2] ? word + 2 : NULL;
            return option;
        }
        if (!g_str_has_prefix(word, "--") || !g_str_has_prefix(word + 2, option->name))
            continue;
        const char *rest = word + 2 + strlen(option->name);
        if (!*rest || *rest == '=') {
            *value = *rest ? rest + 1 : NULL;
            return option;
        }
    }
    return NULL;
}

// Returns the words that follow the command and its verb. The last word names neither, since it is still being typed.
static char **read_command(TypedLine *line, char **words)
{
    line->wants_command = !words[1];
    const Command *command = line->wants_command ? NULL : command_find(words[0]);
    if (!command) {
        line->command = commands[0];
        return words;
    }
    line->wants_verb = !words[2];
    const Command *verb = line->wants_verb ? NULL : command_find_verb(command, words[1]);
    line->command = verb ? verb : command;
    return verb ? words + 2 : words + 1;
}

static void read_line(TypedLine *line, char **words)
{
    for (words = read_command(line, words); *words; words++) {
        const char *value = *words;
        const Option *option = line->pending;
        if (!option && !line->only_operands)
            option = find_option(line->command, *words, &value);
        line->word = *words;
        if (!words[1]) {
            line->pending = option && option->placeholder && value ? option : NULL;
            line->kept = line->pending ? (int)(value - *words) : 0;
            break;
        }
        line->only_operands |= streq(*words, "--");
        line->pending = option && option->placeholder && !value ? option : NULL;
        if (option && option->text == &common_args.env)
            line->env = value;
        if (option && option->text == &common_args.project)
            line->project = value;
        if (option && option->text == &selection_args.job)
            line->job = value;
    }
}

static void offer(const TypedLine *line, const char *candidate, const char *help)
{
    // The reply has no way to spell a tab or a newline.
    if (g_str_has_prefix(candidate, line->word + line->kept) && !strpbrk(candidate, "\t\n"))
        print("%.*s%s%s%s\n", line->kept, line->word, candidate, help ? "\t" : "", help ? help : "");
}

// A notebook's top folder or, in a flat project, its layer word.
static char *layer_of(const char *name)
{
    static const char *const medals[] = {"bronze", "silver", "gold"};
    g_autofree char *top = path_top(name);
    if (strchr(name, '/'))
        return *top == '_' || name_is_helper_folder(top, true) ? NULL : g_steal_pointer(&top);
    for (size_t i = 0; i < G_N_ELEMENTS(medals); i++)
        if (name_holds(name, medals[i]))
            return g_strdup(medals[i]);
    return NULL;
}

static void offer_sources(const TypedLine *line, const Settings *settings, bool layers)
{
    g_autoptr(Assembly) assembly = settings ? assembly_new(settings, NULL) : NULL;
    if (!assembly)
        return;
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    FOR_EACH (const Item, item, assembly_items(assembly)) {
        const char *notebook = assembly_name_in_pipeline(assembly, item);
        if (!notebook || item->format == FORMAT_FILE)
            continue;
        char *name = layers ? layer_of(notebook) : g_strdup(notebook);
        if (name && g_hash_table_add(seen, name))
            offer(line, name, NULL);
    }
}

// The shell has not yet expanded what is being completed. NULL for NULL.
static char *expand_home(const char *path)
{
    bool in_home = path && g_str_has_prefix(path, "~/");
    return in_home ? g_build_filename(g_get_home_dir(), path + 2, NULL) : g_strdup(path);
}

static Bundle *load_bundle(const char *project)
{
    g_autofree char *root = bundle_find_root(project);
    return root ? bundle_load(root, NULL) : NULL;
}

// The bundle or the job file, with a target. If none is named and none is the default, the first is a fair guess.
static Bundle *open_bundle(const TypedLine *line, const char *project, const char *job_file)
{
    g_autoptr(Settings) settings = NULL;
    BundleRequest request = {project, line->env, job_file};
    if (job_file)
        return bundle_open(&request, &settings, NULL);
    g_autoptr(Bundle) bundle = load_bundle(project);
    if (!bundle)
        return NULL;
    g_autoptr(GError) ignored = NULL;
    g_autoptr(GPtrArray) targets = bundle_targets(bundle);
    if (!bundle_select(bundle, line->env, NULL, &ignored) && !bundle->target)
        bundle_select(bundle, targets->pdata[0], NULL, NULL);
    return g_steal_pointer(&bundle);
}

static void offer_targets(const TypedLine *line, const char *project, GPtrArray *offered)
{
    g_autoptr(Bundle) bundle = load_bundle(project);
    if (!bundle)
        return;
    g_autoptr(GPtrArray) targets = bundle_targets(bundle);
    FOR_EACH (const char, name, targets)
        if (!g_ptr_array_find_with_equal_func(offered, name, g_str_equal, NULL))
            offer(line, name, NULL);
}

// What starts no job's key may be the path of a job file.
static void reply_with_jobs(const TypedLine *line)
{
    g_autofree char *project = expand_home(line->project);
    g_autoptr(Bundle) bundle = open_bundle(line, project, NULL);
    g_autoptr(GPtrArray) keys = bundle ? bundle_jobs(bundle) : g_ptr_array_new();
    bool any_fits = false;
    FOR_EACH (const char, key, keys)
        any_fits |= g_str_has_prefix(key, line->word + line->kept);
    print("%s\n", any_fits ? "words" : "files");
    FOR_EACH (const char, key, keys)
        offer(line, key, NULL);
}

static void offer_tasks(const TypedLine *line, const char *project)
{
    g_autofree char *job_file = line->job && names_job_file(line->job) ? expand_home(line->job) : NULL;
    g_autoptr(Bundle) bundle = open_bundle(line, project, job_file);
    if (!bundle)
        return;
    g_autoptr(GError) ignored = NULL;
    g_autoptr(DeclaredJob) job = declared_job_resolve(bundle, NULL, job_file ? NULL : line->job, &ignored);
    if (job)
        FOR_EACH (const DeclaredTask, task, job->tasks)
            offer(line, task->key, NULL);
}

static void offer_from_project(const TypedLine *line, const char *placeholder)
{
    g_autofree char *project = expand_home(line->project);
    // Without --job, an operand is no task even in a bundle.
    bool means_tasks = line->job || (line->pending && bundle_stands_alone(project));
    if (streq(placeholder, "NOTEBOOK") && means_tasks) {
        offer_tasks(line, project);
        return;
    }
    g_autoptr(Settings) top = settings_load(project, NULL, NULL);
    g_autoptr(GPtrArray) environments = top ? settings_environments(top) : g_ptr_array_new();
    if (streq(placeholder, "ENV")) {
        FOR_EACH (const char, name, environments)
            offer(line, name, NULL);
        offer_targets(line, project, environments);
    } else if (environments->len) {
        // Until one is named, any environment's sources are a fair guess.
        g_autoptr(Settings) settings = settings_load(project, line->env ? line->env : environments->pdata[0], NULL);
        offer_sources(line, settings, streq(placeholder, "LAYER"));
    }
}

static void offer_options(const TypedLine *line)
{
    g_autoptr(GPtrArray) options = command_options(line->command);
    FOR_EACH (const Option, option, options) {
        g_autofree char *name = g_strconcat("--", option->name, NULL);
        offer(line, name, option->help);
    }
}

static void offer_operands(const TypedLine *line)
{
    for (const Command *const *command = commands; *command && line->wants_command; command++)
        if (!command_is_hidden(*command))
            offer(line, (*command)->name, (*command)->summary);
    for (const Command *verb = line->command->verbs; verb && verb->name && line->wants_verb; verb++)
        offer(line, verb->name, verb->summary);
    // With nothing typed yet, the notebooks would bury the commands.
    if (streq(line->command->operands, "[NOTEBOOK...]") && (*line->word || !line->wants_command))
        offer_from_project(line, "NOTEBOOK");
}

static bool run_complete(Cli *cli, GError **error G_GNUC_UNUSED)
{
    g_auto(GStrv) words = split_line(cli_operand(cli, 0));
    if (!words || !words[1])
        return true;
    TypedLine line = {.word = ""};
    read_line(&line, words + 1);
    bool is_option = !line.pending && !line.only_operands && line.word[0] == '-';
    const char *placeholder = NULL;
    if (line.pending)
        placeholder = line.pending->placeholder;
    else if (!is_option)
        placeholder = line.command->operands;
    if (placeholder && g_str_has_prefix(placeholder, "FILE")) {
        print("files\n");
    } else if (streq(placeholder, "DIR")) {
        print("folders\n");
    } else if (line.pending && line.pending->text == &selection_args.job) {
        reply_with_jobs(&line);
    } else {
        print("words\n");
        if (streq(placeholder, "NOTEBOOK") && line.word[line.kept] == '+')
            line.kept++;
        if (is_option)
            offer_options(&line);
        else if (!line.pending)
            offer_operands(&line);
        else if (text_in(placeholder, "ENV LAYER NOTEBOOK"))
            offer_from_project(&line, placeholder);
    }
    return true;
}

const Command complete_command = {
    .name = "_complete",
    .summary = "List what may come next on a command line",
    .operands = "LINE",
    .run = run_complete,
};
