#include "init_bundle.h"

#include "base/each.h"
#include "base/text.h"

#define MOST_NAMES_SHOWN 100
#define AS_A_FOLDER "To run its notebooks as a folder instead, `databricks-run init --folder` writes a project."

static void print_names(const char *title, const GPtrArray *names)
{
    g_autofree char *list = text_join(names, ", ", MOST_NAMES_SHOWN);
    g_autofree char *shown = text_printable(list);
    print("%-9s%s\n", title, names->len ? shown : "none");
}

static void print_explanation(const Bundle *bundle, const GPtrArray *jobs, const GPtrArray *targets)
{
    print("%s is a bundle. Its jobs run as they are, so nothing was written.\n\n", bundle->root);
    print_names("Jobs:", jobs);
    print_names("Targets:", targets);
    print_styled(STYLE_BOLD, "\nNext:\n");
    g_autofree char *folder = g_shell_quote(bundle->root);
    if (common_args.project)
        print("  cd %s\n", folder);
    print("  databricks-run doctor --env TARGET                # check the login and the jobs\n"
          "  databricks-run --env TARGET --job JOB --dry-run   # see the plan\n"
          "  databricks-run --env TARGET --job JOB             # run it from this checkout\n\n"
          "--env names the target, and may be left out for the default one. --job takes a key, a name or a job file.\n"
          "What `bundle deploy` made is not touched.\n" AS_A_FOLDER "\n");
}

static void print_document(const Bundle *bundle, const GPtrArray *jobs, const GPtrArray *targets)
{
    g_autoptr(cJSON) document = cJSON_CreateObject();
    json_set_text(document, "root", bundle->root);
    cJSON_AddArrayToObject(document, "created");
    cJSON_AddArrayToObject(document, "kept");
    cJSON *keys = cJSON_AddArrayToObject(document, "jobs");
    FOR_EACH (const char, key, jobs)
        json_append_text(keys, key);
    cJSON *names = cJSON_AddArrayToObject(document, "targets");
    FOR_EACH (const char, name, targets)
        json_append_text(names, name);
    print_json(document);
}

bool init_explain_bundle(GError **error)
{
    g_autofree char *root = bundle_find_root(common_args.project);
    g_autoptr(Bundle) bundle = bundle_load(root, error);
    if (!bundle) {
        error_append(error, AS_A_FOLDER);
        return false;
    }
    // A target may add jobs. A bundle need have no default one, and then only the jobs that they all have are listed.
    g_autoptr(GError) cause = NULL;
    if (!bundle_select(bundle, common_args.env, NULL, &cause) && common_args.env)
        return fail_with(error, &cause);
    g_autoptr(GPtrArray) jobs = bundle_jobs(bundle);
    g_autoptr(GPtrArray) targets = bundle_targets(bundle);
    if (common_args.json)
        print_document(bundle, jobs, targets);
    else
        print_explanation(bundle, jobs, targets);
    return true;
}
