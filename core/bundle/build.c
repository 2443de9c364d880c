// Builds a job's artifacts, and points its local libraries at the places to which they will be uploaded.
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "bundle/job.h"
#include "bundle/local_path.h"
#include "bundle/paths.h"
#include "project/program.h"

#define UPLOAD_FOLDER ".internal" // the Databricks CLI's name, which bundles spell out in their paths
#define OUTPUT_SHOWN 2000         // bytes from the end of each stream

static char *end_of(const GString *output)
{
    return text_printable(output->str + output->len - MIN(output->len, OUTPUT_SHOWN));
}

static bool build(const Artifact *artifact, Loop *loop, User *user, GError **error)
{
    g_autofree char *bash = g_find_program_in_path("bash");
    const char *shell = artifact->shell;
    if (!shell)
        shell = bash ? "bash" : "sh";
    user_tell(user, TONE_NOTE, "Building %s", artifact->name);
    const char *argv[] = {shell, "-e", "-c", artifact->command, NULL};
    g_auto(ProgramResult) result = {0};
    if (!program_run(&(Program){argv, artifact->folder, .loop = loop}, &result, error))
        return false;
    if (result.exit_code == 0)
        return true;
    g_autofree char *output = end_of(result.output);
    g_autofree char *errors = end_of(result.errors);
    return node_fail(artifact->node, error, "the build failed with exit code %d:\n%s%s", result.exit_code, output,
                     g_strchomp(errors));
}

// A wheel's name is DISTRIBUTION-VERSION-TAGS.whl. Whether `other` is the same distribution in a later version.
static bool is_superseded(const char *wheel, const char *other)
{
    if (!g_str_has_suffix(wheel, ".whl") || !g_str_has_suffix(other, ".whl"))
        return false;
    g_auto(GStrv) ours = g_strsplit(strrchr(wheel, '/') + 1, "-", 3);
    g_auto(GStrv) theirs = g_strsplit(strrchr(other, '/') + 1, "-", 3);
    if (!ours[1] || !theirs[1] || !streq(ours[0], theirs[0]))
        return false;
    // Of two builds of one version, the first by name is taken.
    int order = text_compare_naturally(ours[1], theirs[1]);
    return order < 0 || (order == 0 && strcmp(other, wheel) < 0);
}

// The files that match, without the wheels that earlier builds left behind.
static GPtrArray *latest_files(const DeclaredJob *job, const char *glob, GError **error)
{
    g_autoptr(GPtrArray) matches = path_glob(job->sync_root, glob);
    g_autoptr(GPtrArray) latest = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, match, matches) {
        bool is_latest = g_file_test(match, G_FILE_TEST_IS_REGULAR);
        FOR_EACH (const char, other, matches)
            if (is_superseded(match, other))
                is_latest = false;
        if (is_latest)
            g_ptr_array_add(latest, g_strdup(match));
    }
    if (!latest->len)
        return fail_null(error, ERROR_CONFIG, "%s: the job needs %s, but after the build no file matches that.",
                         job->origin, glob);
    return g_steal_pointer(&latest);
}

// Gives the path that the file will have in the workspace.
static const char *add_upload(DeclaredJob *job, const char *local, GError **error)
{
    g_autofree char *name = g_path_get_basename(local);
    g_autofree char *remote = g_build_filename(job->artifact_path, UPLOAD_FOLDER, name, NULL);
    FOR_EACH (const LibraryUpload, earlier, job->uploads) {
        if (streq(earlier->local, local))
            return earlier->remote;
        if (streq(earlier->remote, remote))
            return fail_null(error, ERROR_CONFIG, "%s: the libraries %s and %s have the same name. Rename one.",
                             job->origin, earlier->local, local);
    }
    LibraryUpload *upload = g_new(LibraryUpload, 1);
    *upload = (LibraryUpload){g_strdup(local), g_steal_pointer(&remote)};
    g_ptr_array_add(job->uploads, upload);
    return upload->remote;
}

// Adds an entry to `list` for each file of a local library. `field` is "whl" or "jar", or NULL for a dependency.
static bool add_entries(DeclaredJob *job, cJSON *list, const char *library, const char *field, GError **error)
{
    g_autofree char *relative = library_without_extras(library);
    const char *extras = library + strlen(relative);
    g_autofree char *glob = g_canonicalize_filename(relative, job->sync_root);
    g_autoptr(GPtrArray) files = latest_files(job, glob, error);
    if (!files)
        return false;
    FOR_EACH (const char, file, files) {
        const char *remote = add_upload(job, file, error);
        if (!remote)
            return false;
        g_autofree char *text = g_strconcat(remote, extras, NULL);
        if (field)
            json_set_text(json_append_object(list), field, text);
        else
            json_append_text(list, text);
    }
    return true;
}

static const char *library_field(const cJSON *entry)
{
    if (!cJSON_IsObject(entry))
        return NULL;
    return json_get(entry, "jar") ? "jar" : "whl";
}

static bool expand_list(DeclaredJob *job, cJSON *owner, const char *path, GError **error)
{
    const cJSON *list = json_get(owner, path);
    if (!cJSON_IsArray(list))
        return true;
    g_autoptr(cJSON) expanded = cJSON_CreateArray();
    const cJSON *entry;
    cJSON_ArrayForEach (entry, list) {
        const char *field = library_field(entry);
        const char *library = json_text_or(entry, field, "");
        if (!library_is_local(library))
            cJSON_AddItemToArray(expanded, cJSON_Duplicate(entry, true));
        else if (!add_entries(job, expanded, library, field, error))
            return false;
    }
    json_set(owner, path, g_steal_pointer(&expanded));
    return true;
}

static bool upload_whole(DeclaredJob *job, const Artifact *artifact, GError **error)
{
    FOR_EACH (const char, glob, artifact->files) {
        g_autoptr(GPtrArray) files = latest_files(job, glob, error);
        if (!files)
            return false;
        FOR_EACH (const char, file, files)
            if (!add_upload(job, file, error))
                return false;
    }
    return true;
}

bool declared_job_build(DeclaredJob *job, Loop *loop, User *user, GError **error)
{
    FOR_EACH (const Artifact, artifact, job->artifacts) {
        if (artifact->command && !build(artifact, loop, user, error))
            return false;
        if (artifact->is_uploaded && !upload_whole(job, artifact, error))
            return false;
    }
    cJSON *item;
    cJSON_ArrayForEach (item, json_get(job->settings, "tasks")) {
        if (!expand_list(job, item, "libraries", error))
            return false;
        if (!expand_list(job, item, "for_each_task.task.libraries", error))
            return false;
    }
    cJSON_ArrayForEach (item, json_get(job->settings, "environments"))
        if (!expand_list(job, item, "spec.dependencies", error))
            return false;
    return true;
}
