// `init`: writes a project around existing notebooks, or else the example project. It overwrites nothing.
// A bundle needs no project, so there it only says how to go on.
#include "api/git_folders.h"
#include "api/identity.h"
#include "base/each.h"
#include "base/text.h"
#include "bundle/open.h"
#include "cli/cli.h"
#include "embedded/example.h"
#include "init_bundle.h"
#include "init_discovery.h"
#include "project/git.h"
#include "settings/host.h"

#include <fcntl.h>
#include <string.h>

#define PROJECT_TEMPLATE \
    "project:\n" \
    "  name: %s\n" \
    "\n" \
    "platforms:\n" \
    "  databricks:\n" \
    "    host: %s\n" \
    "%s" \
    "\n" \
    "# overlays/ENV.yaml holds the rest of an environment's settings.\n" \
    "environments:\n" \
    "  local:\n" \
    "    platforms:\n" \
    "      databricks:\n" \
    "        engine: local\n" \
    "  dev:\n" \
    "    platforms:\n" \
    "      databricks:\n" \
    "        # ~ is the home folder of whoever is logged in.\n" \
    "        workspace_path: %s\n" \
    "\n" \
    "scopes:\n" \
    "  notebooks:\n" \
    "    path: %s\n"

#define PIPELINE_FOLDER_TEMPLATE \
    "    # Everything is deployed, so that notebooks find the modules and files beside them. The layers are in:\n" \
    "    pipeline_folder: %s\n"

#define DEV_OVERLAY \
    "databricks:\n" \
    "  # Choose one. Until then a run asks, or takes --cluster or --serverless.\n" \
    "  # cluster_id: 0102-030405-abcd1234\n" \
    "  # serverless: true\n" \
    "\n" \
    "  # parameters: {catalog: dev}\n" \
    "  # pipeline_order: [bronze, silver, gold]\n"

static struct {
    bool folder;
} args;

static const Option options[] = {
    {"folder", 0, NULL, "write the project even in a bundle, to run its notebooks as a folder", .flag = &args.folder},
    {0},
};

typedef struct {
    Cli *cli;
    const char *root;
    cJSON *created, *kept; // paths
    GPtrArray *next;       // char *: what to type
} NewProject;

static bool exists(const NewProject *project, const char *file)
{
    g_autofree char *path = g_build_filename(project->root, file, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS) || g_file_test(path, G_FILE_TEST_IS_SYMLINK);
}

// `flags` is O_EXCL for a new file, or 0 to add to one.
static bool append(NewProject *project, const char *file, const char *content, int flags, GError **error)
{
    g_autofree char *path = g_build_filename(project->root, file, NULL), *folder = g_path_get_dirname(path);
    if (g_mkdir_with_parents(folder, 0777) != 0)
        return file_fail(error, "create", folder);
    g_auto(Fd) fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | flags, 0666);
    if (fd < 0)
        return file_fail(error, "create", path);
    json_append_text(project->created, file);
    return file_append(fd, path, content, error);
}

static bool create(NewProject *project, const char *file, const char *content, GError **error)
{
    if (!exists(project, file))
        return append(project, file, content, O_EXCL, error);
    json_append_text(project->kept, file);
    return true;
}

static bool ignore_credentials(NewProject *project, GError **error)
{
    if (!exists(project, ".gitignore"))
        return create(project, ".gitignore", "/" CREDENTIALS_FILE "\n/ops.log\n", error);
    return append(project, "config/.gitignore",
                  exists(project, "config/.gitignore") ? "\n/credentials.yaml\n" : "/credentials.yaml\n", 0, error);
}

// A JSON string is a YAML string too.
static char *quoted(const char *text)
{
    g_autoptr(cJSON) string = cJSON_CreateString(text);
    return json_print(string);
}

// A name from the disk, as a value in which nothing is expanded.
static char *literal(const char *name)
{
    g_autofree char *valid = text_printable(name);
    GString *text = g_string_new(valid);
    g_string_replace(text, "${", "$${", 0);
    return g_string_free(text, false);
}

// NULL unless there is a login at hand that works.
static char *find_user(Cli *cli)
{
    g_autoptr(GError) error = NULL;
    char *user = cli->api ? who_am_i(cli->api, &error) : NULL;
    if (error)
        user_tell(cli->user, TONE_WARNING, "cannot look up your folder in the workspace: %s", error->message);
    return user;
}

static bool is_git_folder(Cli *cli, const char *user, const char *name)
{
    g_autofree char *path = g_strconcat("/Users/", user, "/", name, NULL), *found = NULL;
    return git_folder_around(cli->api, path, &found, NULL) && found && g_str_has_suffix(found, name);
}

// The name of the folder to deploy to, in each person's home. Anyone who clones the repository into the workspace gets
// a Git folder of the repository's name there, so that name won't do if it has a remote. `user` may be NULL.
static char *choose_folder_name(const NewProject *project, const char *user)
{
    g_autofree char *origin = git_origin_url(project->root), *base = g_path_get_basename(project->root);
    GString *name = g_string_new(base);
    if (origin)
        g_string_append(name, "-dev");
    while (user && is_git_folder(project->cli, user, name->str))
        g_string_append(name, "-dev");
    return g_string_free(name, false);
}

// `login` is NULL if there is none that works.
static char *host_setting(const Credentials *login)
{
    if (!login)
        return g_strdup("${DATABRICKS_HOST:-}");
    return host_with_id(login->host, login->workspace_id);
}

// A name from the disk, as a YAML value.
static char *quoted_name(const char *prefix, const char *name)
{
    g_autofree char *escaped = literal(name), *whole = g_strconcat(prefix, escaped, NULL);
    return quoted(whole);
}

static const char *sources_of(const Discovery *found)
{
    return found->needs_rest ? "." : found->folder;
}

static char *project_text(const NewProject *project, const Discovery *found, const char *user)
{
    g_autofree char *base = g_path_get_basename(project->root), *name = quoted_name("", base);
    g_autofree char *host = host_setting(user ? project->cli->api->credentials : NULL), *quoted_host = quoted(host);
    g_autofree char *folder_name = choose_folder_name(project, user), *folder = quoted_name("~/", folder_name);
    g_autofree char *sources = quoted_name("", sources_of(found)), *layers = quoted_name("", found->folder);
    g_autofree char *pipeline_folder =
        found->needs_rest ? g_strdup_printf(PIPELINE_FOLDER_TEMPLATE, layers) : g_strdup("");
    return g_strdup_printf(PROJECT_TEMPLATE, name, quoted_host, pipeline_folder, folder, sources);
}

// Appends a list item with a glob that matches just this path.
static void add_exclusion(GString *items, const char *path)
{
    g_autoptr(GString) glob = g_string_new(NULL);
    for (const char *at = path; *at; at++)
        g_string_append_printf(glob, strchr("*?[", *at) ? "[%c]" : "%c", *at);
    g_strdelimit(glob->str, "\\", '?'); // the settings would read a backslash as a slash
    g_autofree char *item = quoted_name("/", glob->str);
    g_string_append_printf(items, "  - %s\n", item);
}

// An `exclude:` setting for what lies among the sources and is not to be deployed; "" if nothing does.
static char *exclusions(const Discovery *found)
{
    bool at_top = streq(sources_of(found), ".");
    g_autofree char *prefix = at_top ? g_strdup("") : g_strconcat(found->folder, "/", NULL);
    g_autoptr(GString) items = g_string_new(NULL);
    // Only the files that we write: others in overlays/ may be the notebooks' own.
    static const char *const settings[] = {PROJECT_FILE, "overlays/dev.yaml", "overlays/local.yaml"};
    for (size_t i = 0; at_top && i < G_N_ELEMENTS(settings); i++)
        add_exclusion(items, settings[i]);
    FOR_EACH (const char, folder, found->tools)
        if (g_str_has_prefix(folder, prefix))
            add_exclusion(items, folder + strlen(prefix));
    FOR_EACH (const char, file, found->unfit)
        add_exclusion(items, file);
    if (items->len == 0)
        return g_strdup("");
    return g_strconcat("# Not deployed, and neither is what git ignores.\nexclude:\n", items->str, NULL);
}

static void explain_sources(User *user, const Discovery *found)
{
    if (found->needs_rest)
        user_tell(user, TONE_NOTE,
                  "They could need files outside it, so the whole folder is deployed, apart from what git ignores.");
    FOR_EACH (const char, file, found->unfit)
        user_tell(user, TONE_WARNING,
                  "%s is under `exclude`: it is a link, not a valid notebook, or has the name of another", file);
}

static bool write_around(NewProject *project, const Discovery *found, GError **error)
{
    Cli *cli = project->cli;
    // The login is looked for as it would be outside any project.
    g_autoptr(Settings) none = settings_new_empty();
    const char *profile = common_args.profile;
    cli->api = api_new(cli_loop(cli), cli->user, none, profile, profile ? error : NULL);
    g_autofree char *user = find_user(cli);
    g_autofree char *settings = project_text(project, found, user);
    if ((profile && !cli->api) || loop_interrupted(cli->loop, error))
        return false;
    explain_sources(cli->user, found);
    g_autofree char *exclude = exclusions(found);
    g_autofree char *dev = g_strconcat(DEV_OVERLAY, *exclude ? "\n" : "", exclude, NULL);
    g_ptr_array_add(project->next, "databricks-run --env local --pipeline --dry-run   # see the order");
    if (!user)
        g_ptr_array_add(project->next, "export DATABRICKS_HOST=https://... DATABRICKS_TOKEN=...");
    g_ptr_array_add(project->next, "databricks-run --env dev --pipeline --deploy      # upload, choose a cluster, run");
    if (!create(project, "overlays/dev.yaml", dev, error))
        return false;
    if (*exclude && !create(project, "overlays/local.yaml", exclude, error))
        return false;
    return create(project, PROJECT_FILE, settings, error);
}

static bool write_example(NewProject *project, GError **error)
{
    g_ptr_array_add(project->next, "databricks-run --env local --pipeline   # run the example on this machine");
    g_ptr_array_add(project->next, "databricks-run doctor --env dev         # see what a workspace still needs");
    for (size_t i = 0; example_files[i].path; i++)
        if (!create(project, example_files[i].path, example_files[i].content, error))
            return false;
    return true;
}

static bool set_up(NewProject *project, GError **error)
{
    if (exists(project, PROJECT_FILE)) {
        user_tell(project->cli->user, TONE_NOTE, "%s is a project already; nothing was changed.", project->root);
        json_append_text(project->kept, PROJECT_FILE);
        g_ptr_array_add(project->next, "databricks-run doctor --env ENV");
        return true;
    }
    g_auto(Discovery) found = discover_notebooks(project->root);
    if (!found.folder && found.script)
        return fail(error, ERROR_USAGE,
                    "there are no notebooks here, only plain files such as %s. A notebook is an .ipynb file, or starts "
                    "with the comment `Databricks notebook source`. Add that line, or for the example project use an "
                    "empty folder.",
                    found.script);
    if (found.folder)
        user_tell(project->cli->user, TONE_NOTE, "Found %u notebook%s in %s", found.notebooks, plural(found.notebooks),
                  streq(found.folder, ".") ? "this folder" : found.folder);
    bool written = found.folder ? write_around(project, &found, error) : write_example(project, error);
    if (!written)
        return false;
    return ignore_credentials(project, error);
}

static void print_outcome(const NewProject *project)
{
    const cJSON *path;
    cJSON_ArrayForEach (path, project->created)
        print("Wrote %s\n", path->valuestring);
    cJSON_ArrayForEach (path, project->kept)
        print("Kept  %s\n", path->valuestring);
    print_styled(STYLE_BOLD, "\nNext:\n");
    g_autofree char *folder = g_shell_quote(project->root);
    if (common_args.project)
        print("  cd %s\n", folder);
    FOR_EACH (const char, command, project->next)
        print("  %s\n", command);
}

static bool init(Cli *cli, GError **error)
{
    const char *named = common_args.project;
    if (!args.folder && bundle_stands_alone(named))
        return init_explain_bundle(error);
    g_autofree char *root = g_canonicalize_filename(named ? named : ".", NULL);
    g_autoptr(GPtrArray) next = g_ptr_array_new();
    g_autoptr(cJSON) document = cJSON_CreateObject();
    json_set_text(document, "root", root);
    cJSON *created = cJSON_AddArrayToObject(document, "created"), *kept = cJSON_AddArrayToObject(document, "kept");
    NewProject project = {cli, root, created, kept, next};
    if (!set_up(&project, error))
        return false;
    if (common_args.json)
        print_json(document);
    else
        print_outcome(&project);
    return true;
}

const Command init_command = {
    "init",
    "write a project around the notebooks in this folder, or an example in an empty one",
    .options = {options},
    .examples = "databricks-run init\n"
                "databricks-run init --project example\n",
    .run = init,
};
