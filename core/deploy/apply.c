#include "deploy/apply.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/chores.h"

#include <string.h>

// What was seen longer ago than this is looked at again before it is replaced or deleted.
#define FRESH_FOR 250
#define MOST_WRITES 4
// The workspace takes two deletions a second. More chores would only wait, between their look and their write.
#define DELETE_WIDTH 2

typedef struct {
    Survey *survey;
    Api *api;
    Lock *lock;
    const char *id;
} Writer;

static bool run_chores(Writer *writer, const char *doing, guint width, bool (*advance)(void *, Chore *, GError **),
                       const GPtrArray *subjects, GError **error)
{
    return chores_run(&(Chores){writer->api, writer->lock, doing, width, advance, writer}, subjects, error);
}

static bool finish_errand(Chore *chore, const char *verb, const char *path, GError **error)
{
    bool ok = errand_finish(&chore->errand, verb, path, error);
    errand_clear(&chore->errand);
    return ok;
}

static bool advance_folder(void *self, Chore *chore, GError **error)
{
    if (chore->errand.call)
        return finish_errand(chore, "create", chore->subject, error);
    errand_make_folder(&chore->errand, ((Writer *)self)->api, chore->subject);
    return true;
}

// Makes the folders that hold these paths.
static bool make_folders_of(Writer *writer, const GPtrArray *paths, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, path, paths)
        if (g_hash_table_add(seen, g_path_get_dirname(path)))
            g_ptr_array_add(folders, g_path_get_dirname(path));
    return run_chores(writer, "Creating folders", 0, advance_folder, folders, error);
}

bool needs_copy(const Entry *entry)
{
    return entry->conflict && entry->action != ACTION_DISOWN;
}

// The suffix keeps the copy a plain file, which cannot be run.
char *copy_path(const Survey *survey, const Entry *entry, const char *id)
{
    Format format = entry_live_format(entry);
    const char *language = entry->live.language;
    g_autofree char *extension = format == FORMAT_JUPYTER    ? g_strdup("ipynb")
                                 : streq(language, "PYTHON") ? g_strdup("py")
                                                             : g_ascii_strdown(language, -1);
    g_autofree char *name =
        g_strconcat(STATE_FOLDER "/saved/", id, "/", entry->name, *extension ? "." : "", extension, ".saved", NULL);
    return workspace_path(survey->root, name);
}

static bool produce_download(const void *errand, Sink sink, void *data, GError **error G_GNUC_UNUSED)
{
    download_stream(((const Errand *)errand)->file, sink, data);
    return true;
}

// Once its copy is safe the content goes on record as ours, so that the next deploy needs no --force to finish.
static bool advance_copy(void *self, Chore *chore, GError **error)
{
    Writer *writer = self;
    Entry *entry = chore->subject;
    Errand *errand = &chore->errand;
    Format format = entry_live_format(entry);
    if (errand->kind == ERRAND_NONE)
        return entry_download(entry, writer->api, errand, format, error);
    g_autofree char *path = copy_path(writer->survey, entry, writer->id);
    if (errand->kind == ERRAND_DOWNLOAD) {
        if (!errand_finish(errand, "save a copy of", entry->path, error))
            return false;
        entry->live.fingerprints[format] = fingerprint_of_download(errand->file, format, entry->live.language);
        Upload upload = {path, .overwrite = true, .produce = produce_download, .source = errand};
        return errand_upload(errand, writer->api, &upload, error);
    }
    if (!finish_errand(chore, "save a copy of", entry->path, error))
        return false;
    entry->record = (Record){{format, .fingerprint = entry->live.fingerprints[format]}, entry->live.stamp};
    text_assign(&entry->copy, path);
    user_tell(writer->api->user, TONE_NOTE, "Saved a copy of %s as %s", entry->name, path);
    return true;
}

static bool save_copies(Writer *writer, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (Entry, entry, writer->survey->entries) {
        if (needs_copy(entry)) {
            g_ptr_array_add(entries, entry);
            g_ptr_array_add(paths, copy_path(writer->survey, entry, writer->id));
        }
    }
    return make_folders_of(writer, paths, error) &&
           run_chores(writer, "Saving copies", 0, advance_copy, entries, error);
}

static bool advance_manifest(void *self, Chore *chore, GError **error)
{
    Writer *writer = self;
    g_autofree char *path = workspace_path(writer->survey->root, MANIFEST_NAME);
    if (chore->errand.call)
        return finish_errand(chore, "write", path, error);
    g_autofree char *text = manifest_print(chore->subject);
    return errand_upload_text(&chore->errand, writer->api, path, text, error);
}

static bool has_only_whole_seconds(const Survey *survey)
{
    FOR_EACH (const Entry, entry, survey->entries)
        if (entry->live.modified_at % SECOND)
            return false;
    return true;
}

// Writes the entries' records, unless the manifest has them already.
static bool write_manifest(Writer *writer, GError **error)
{
    Survey *survey = writer->survey;
    g_autoptr(Manifest) manifest =
        manifest_new(settings_project_name(survey->settings), settings_env(survey->settings), writer->id);
    bool coarse = has_only_whole_seconds(survey);
    FOR_EACH (const Entry, entry, survey->entries) {
        Record record = entry->record;
        if (coarse && entry->live.just_modified) // an edit within the same second would leave the stamp as it is
            record.stamp = (Stamp){0};
        if (entry->action != ACTION_NONE && entry->action != ACTION_DISOWN)
            manifest_add(manifest, entry->name, &record);
    }
    if (manifest_equal(manifest, survey->manifest))
        return true;
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, manifest);
    if (!run_chores(writer, "Recording", 0, advance_manifest, one, error))
        return false;
    manifest_free(survey->manifest);
    survey->manifest = g_steal_pointer(&manifest);
    return true;
}

// Looks until the entry is up to date, and fails if what it then holds is someone's work. The chore may write once this
// leaves it without an errand.
static bool look_before_writing(Writer *writer, Chore *chore, GError **error)
{
    Entry *entry = chore->subject;
    if (!chore->errand.call && entry->live.exists && clock_now() - entry->live.at > FRESH_FOR) {
        errand_status(&chore->errand, writer->api, entry->path);
        return true;
    }
    if (!entry_look(entry, writer->api, &chore->errand, error))
        return false;
    if (chore->errand.call || !entry_has_content(entry) || entry_is_ours(entry))
        return true;
    return fail(error, ERROR_REFUSED,
                "%s was edited in the workspace during the deploy, which stopped without touching it.\n"
                "See the edit with `databricks-run diff`, and deploy again.",
                entry->name);
}

// After any write the object is looked at again: to confirm it, or because someone may have edited it before a resend.
static bool conclude_write(Writer *writer, Chore *chore, const char *verb, GError **error)
{
    Entry *entry = chore->subject;
    Call *call = chore->errand.call;
    g_autoptr(GError) cause = NULL;
    chore->written = call_done(call) && call_wait(call, &cause);
    bool raced = error_is(cause, ERROR_CONFLICT) || error_is(cause, ERROR_NOT_FOUND);
    if (cause && !(raced && chore->writes < MOST_WRITES))
        return fail(error, error_is(cause, ERROR_CONFLICT) ? ERROR_REFUSED : cause->code, "cannot %s %s: %s", verb,
                    entry->path, cause->message);
    entry->live = (Sighting){0};
    errand_status(&chore->errand, writer->api, entry->path);
    return true;
}

static void count_write(Chore *chore)
{
    chore->wary = ++chore->writes < MOST_WRITES;
}

static bool advance_removal(void *self, Chore *chore, GError **error)
{
    Writer *writer = self;
    Entry *entry = chore->subject;
    bool ok = chore->errand.kind == ERRAND_WRITE ? conclude_write(writer, chore, "delete", error)
                                                 : look_before_writing(writer, chore, error);
    if (!ok || (chore->errand.call && !chore->written))
        return ok;
    if (entry->live.exists) {
        count_write(chore);
        errand_delete(&chore->errand, writer->api, entry->path);
        return true;
    }
    errand_clear(&chore->errand);
    entry->removed = !entry->item && *entry->record.deployed.fingerprint.hex;
    entry->record = (Record){.pending = entry->record.pending};
    return true;
}

typedef struct {
    const Assembly *assembly;
    const Entry *entry;
} Source;

static bool produce_item(const void *self, Sink sink, void *data, GError **error)
{
    const Source *source = self;
    const Entry *entry = source->entry;
    Version version;
    if (!version_of_item(source->assembly, entry->item, sink, data, &version, error))
        return false;
    return hash_equal(&version.digest, &entry->wanted.digest) ||
           fail(error, ERROR_REFUSED, "%s changed during the deploy. Deploy again.", entry->item->path);
}

// A stamp is recorded only with content that was read back, or an edit just after the upload would pass for ours.
// Without one the next deploy reads the content instead, so a failure here is none of the deploy's.
static void confirm_upload(Writer *writer, Chore *chore)
{
    Entry *entry = chore->subject;
    if (!entry_look(entry, writer->api, &chore->errand, NULL))
        errand_clear(&chore->errand);
    else if (entry_is_ours(entry))
        entry->record.stamp = entry->live.stamp;
    else if (!chore->errand.call)
        user_tell(writer->api->user, TONE_WARNING, "%s was changed in the workspace just after its upload",
                  entry->name);
}

static bool advance_upload(void *self, Chore *chore, GError **error)
{
    Writer *writer = self;
    Entry *entry = chore->subject;
    if (chore->written) {
        confirm_upload(writer, chore);
        return true;
    }
    bool ok = chore->errand.kind == ERRAND_WRITE ? conclude_write(writer, chore, "upload", error)
                                                 : look_before_writing(writer, chore, error);
    if (chore->written) {
        entry->uploaded = true;
        entry->record = (Record){entry->wanted};
    }
    if (!ok || chore->errand.call)
        return ok;
    count_write(chore);
    Source source = {writer->survey->assembly, entry};
    Upload upload = {entry->path,        entry->item->format, entry->item->language,
                     entry->live.exists, produce_item,        &source};
    return errand_upload(&chore->errand, writer->api, &upload, error);
}

// Folders go one by one, after what was in them: in order of name, that comes later.
static bool clear_the_way(Writer *writer, GError **error)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    FOR_EACH (Entry, entry, writer->survey->entries)
        if (entry->in_the_way)
            g_ptr_array_insert(entry->live.type == OBJECT_FOLDER ? folders : objects, 0, entry);
    return run_chores(writer, "Making room", DELETE_WIDTH, advance_removal, objects, error) &&
           run_chores(writer, "Making room", 1, advance_removal, folders, error);
}

bool apply_actions(Survey *survey, Lock *lock, const char *id, GError **error)
{
    Writer writer = {survey, survey->api, lock, id};
    if (!save_copies(&writer, error))
        return false;
    g_autoptr(GPtrArray) uploads = g_ptr_array_new();
    g_autoptr(GPtrArray) homeless = g_ptr_array_new();
    g_autoptr(GPtrArray) leftovers = g_ptr_array_new();
    FOR_EACH (Entry, entry, survey->entries) {
        if (entry->action == ACTION_DISOWN)
            user_tell(
                survey->api->user, TONE_WARNING,
                "%s has lost its source but was edited in the workspace, so it stays. It can run until you delete it.",
                entry->name);
        if (entry->action == ACTION_REMOVE && !entry->in_the_way)
            g_ptr_array_add(leftovers, entry);
        if (entry->action != ACTION_UPLOAD)
            continue;
        entry->record.pending = entry->wanted;
        g_ptr_array_add(uploads, entry);
        g_autofree char *folder = g_path_get_dirname(entry->name);
        if (!streq(folder, ".") && !survey_has_folder(survey, folder))
            g_ptr_array_add(homeless, entry->path);
    }
    // The intent is on record before anything changes, and leftovers go only once their successors are there.
    return write_manifest(&writer, error) && clear_the_way(&writer, error) &&
           make_folders_of(&writer, homeless, error) &&
           run_chores(&writer, "Uploading", 0, advance_upload, uploads, error) &&
           run_chores(&writer, "Removing", DELETE_WIDTH, advance_removal, leftovers, error) &&
           write_manifest(&writer, error);
}
