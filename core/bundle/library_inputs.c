#include "bundle/library_inputs.h"

#include "base/each.h"
#include "base/text.h"
#include "bundle/job.h"
#include "bundle/local_path.h"
#include "bundle/paths.h"
#include "project/gather.h"

#include <string.h>

// Sizes and offsets in a ZIP file: of the record at its end, and of each entry in its directory.
enum { END_SIZE = 22, END_DIRECTORY = 16 };
enum { ENTRY_SIZE = 46, ENTRY_CRC = 16, ENTRY_NAME_SIZE = 28, ENTRY_EXTRA_SIZE = 30, ENTRY_COMMENT_SIZE = 32 };

static bool is_library(const char *path)
{
    return g_str_has_suffix(path, ".whl") || g_str_has_suffix(path, ".jar");
}

static gsize little_endian(const guchar *bytes, int count)
{
    gsize number = 0;
    while (count-- > 0)
        number = number << 8 | bytes[count];
    return number;
}

// Adds the name and CRC of each member, but not its time, which differs in every build. False if it is no plain ZIP.
static bool add_zip_members(GChecksum *checksum, const guchar *zip, gsize size)
{
    if (size < END_SIZE || memcmp(zip + size - END_SIZE, "PK\5\6", 4) != 0)
        return false;
    gsize end = size - END_SIZE, at = little_endian(zip + end + END_DIRECTORY, 4);
    while (at + ENTRY_SIZE <= end) {
        const guchar *entry = zip + at;
        gsize name_size = little_endian(entry + ENTRY_NAME_SIZE, 2);
        at += ENTRY_SIZE + name_size + little_endian(entry + ENTRY_EXTRA_SIZE, 2) +
              little_endian(entry + ENTRY_COMMENT_SIZE, 2);
        if (at > end)
            return false;
        g_checksum_update(checksum, entry + ENTRY_CRC, 4);
        g_checksum_update(checksum, entry + ENTRY_SIZE, (gssize)name_size);
    }
    return at == end;
}

static void add_content(GChecksum *checksum, const char *path)
{
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, NULL);
    const guchar *bytes = file ? (const guchar *)g_mapped_file_get_contents(file) : NULL;
    gsize size = bytes ? g_mapped_file_get_length(file) : 0;
    if (!is_library(path) || !add_zip_members(checksum, bytes, size))
        g_checksum_update(checksum, bytes, (gssize)size);
}

static void find_matches(const DeclaredJob *job, const char *glob, GHashTable *paths)
{
    g_autofree char *absolute = g_canonicalize_filename(glob, job->sync_root);
    g_autoptr(GPtrArray) matches = path_glob(job->sync_root, absolute);
    FOR_EACH (const char, path, matches)
        g_hash_table_add(paths, g_strdup(path));
}

static void find_named_libraries(const DeclaredJob *job, const cJSON *settings, GHashTable *paths)
{
    for (const cJSON *member = settings->child; member; member = member->next)
        find_named_libraries(job, member, paths);
    if (!cJSON_IsString(settings) || !library_is_local(settings->valuestring))
        return;
    g_autofree char *glob = library_without_extras(settings->valuestring);
    if (is_library(glob))
        find_matches(job, glob, paths);
}

// Finds the files in the folder where it is built, without what git ignores.
static bool find_sources(const Artifact *artifact, GHashTable *paths)
{
    g_autoptr(GHashTable) files = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    g_autoptr(GHashTable) ignored = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    bool ok = gather_files(&(Gathering){artifact->folder, artifact->folder, .files = files, .ignored = ignored}, NULL);
    g_autoptr(GList) found = g_hash_table_get_values(files);
    for (const GList *path = found; path; path = path->next)
        if (!g_str_has_suffix(path->data, "/ops.log")) // ours, if the bundle lies within that folder
            g_hash_table_add(paths, g_strdup(path->data));
    return ok;
}

// False if some could not be listed.
static bool find_inputs(const DeclaredJob *job, GHashTable *paths)
{
    bool may_build_any = false;
    FOR_EACH (const Artifact, artifact, job->artifacts) {
        if (artifact->command && !find_sources(artifact, paths))
            return false;
        may_build_any |= artifact->command && artifact->files->len == 0;
        FOR_EACH (const char, glob, artifact->files)
            find_matches(job, glob, paths);
    }
    if (!may_build_any)
        find_named_libraries(job, job->settings, paths);
    return true;
}

char *library_inputs_digest(const DeclaredJob *job, GHashTable *synced)
{
    g_autoptr(GHashTable) paths = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    if (!find_inputs(job, paths))
        return g_uuid_string_random(); // what we can't see counts as changed
    g_autoptr(GList) sorted = g_list_sort(g_hash_table_get_keys(paths), (GCompareFunc)strcmp);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    bool has_any = false;
    for (const GList *path = sorted; path; path = path->next) {
        if (g_hash_table_contains(synced, path->data) || declared_job_builds(job, path->data))
            continue;
        g_autofree char *name = path_relative(job->sync_root, path->data);
        g_checksum_update(checksum, (const guchar *)name, (gssize)strlen(name) + 1);
        add_content(checksum, path->data);
        has_any = true;
    }
    return has_any ? g_strdup(g_checksum_get_string(checksum)) : NULL;
}
