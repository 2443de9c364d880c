#include "deploy/apply.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/decide.h"
#include "deploy/phase.h"

#include <string.h>

// What was seen longer ago than this is looked at again before it is replaced or deleted.
#define FRESH_FOR ((Millis)250)
// Of one object, where each write is lost or collides with someone else's.
#define MOST_WRITES 4
#define MORE_TIME_PER_WRITE (30 * SECOND)
// The workspace takes two deletions a second. With more at a time, the look at an object would be stale by the time
// of its deletion.
#define DELETE_WIDTH 2

typedef struct {
    Comparison *comparison;
    Api *api;
    Lock *lock;
    const char *id;
} DeployWriter;

static bool run_phase(DeployWriter *writer, const char *title, guint width, AdvanceWork advance,
                      const GPtrArray *subjects, GError **error)
{
    return phase_run(&(DeployPhase){writer->api, writer->lock, title, width, advance, writer}, subjects, error);
}

static bool finish_request(WorkItem *work, const char *verb, const char *path, GError **error)
{
    bool ok = object_request_finish(&work->request, verb, path, error);
    object_request_clear(&work->request);
    return ok;
}

// An upload that is given up too soon may still arrive, after the one that replaces it. So it gets more time where the
// workspace is slow, and more with each attempt.
static Millis time_for_upload(const DeployWriter *writer, const WorkItem *work)
{
    return 2 * lock_write_time(writer->lock) + MAX(work->writes - 1, 0) * MORE_TIME_PER_WRITE;
}

static bool advance_folder(void *self, WorkItem *work, GError **error)
{
    if (work->request.call)
        return finish_request(work, "create", work->subject, error);
    object_make_folder(&work->request, ((DeployWriter *)self)->api, work->subject);
    return true;
}

// Makes the folders that hold these paths.
static bool make_folders_of(DeployWriter *writer, const GPtrArray *paths, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) folders = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const char, path, paths)
        if (g_hash_table_add(seen, g_path_get_dirname(path)))
            g_ptr_array_add(folders, g_path_get_dirname(path));
    return run_phase(writer, "Creating folders", FULL_WIDTH, advance_folder, folders, error);
}

bool needs_copy(const DeployEntry *entry)
{
    return entry->conflict && entry->action != ACTION_DISOWN;
}

// With its dot. A plain file has none to add, since its name is complete.
static char *notebook_extension(const DeployEntry *entry)
{
    const char *language = entry->live.language;
    if (entry_live_format(entry) == FORMAT_JUPYTER)
        return g_strdup(".ipynb");
    if (streq(language, "PYTHON"))
        return g_strdup(".py");
    g_autofree char *lower = g_ascii_strdown(language, -1);
    return g_strconcat(*lower ? "." : "", lower, NULL);
}

// The suffix keeps the copy a plain file, which cannot be run.
char *copy_path(const Comparison *comparison, const DeployEntry *entry, const char *id)
{
    g_autofree char *extension = notebook_extension(entry);
    g_autofree char *name = g_strconcat(STATE_FOLDER "/saved/", id, "/", entry->name, extension, ".saved", NULL);
    return workspace_path(comparison->root, name);
}

static bool produce_download(const void *request, Sink sink, void *data, GError **error G_GNUC_UNUSED)
{
    file_stream(((const ObjectRequest *)request)->file, sink, data);
    return true;
}

// The content goes on record as ours, so that the next deploy needs no --force to finish.
static void take_over(DeployEntry *entry, const Version *content)
{
    entry->record = (Record){{content->format, .fingerprint = content->fingerprint}, entry->live.stamp};
    entry->live.versions[content->format] = *content;
}

static void go_without_copy(DeployWriter *writer, WorkItem *work)
{
    DeployEntry *entry = work->subject;
    user_tell(writer->api->user, TONE_WARNING,
              "the workspace will not export %s, so --force replaces it without a copy", entry->name);
    take_over(entry, &(Version){work->request.format, .fingerprint.content.hex = "unreadable"});
    object_request_clear(&work->request);
}

static bool advance_copy(void *self, WorkItem *work, GError **error)
{
    DeployWriter *writer = self;
    DeployEntry *entry = work->subject;
    ObjectRequest *request = &work->request;
    Format format = entry_live_format(entry);
    if (request->kind == REQUEST_NONE)
        return entry_download(entry, writer->api, request, format, error);
    if (download_is_impossible(request) && format != FORMAT_JUPYTER) {
        go_without_copy(writer, work);
        return true;
    }
    g_autofree char *path = copy_path(writer->comparison, entry, writer->id);
    if (request->kind == REQUEST_DOWNLOAD) {
        if (!object_request_finish(request, "save a copy of", entry->path, error))
            return false;
        entry_take_download(entry, request);
        Upload upload = {path, .overwrite = true, .slow = time_for_upload(writer, work), .produce = produce_download,
                         .source = request};
        return object_upload(request, writer->api, &upload, error);
    }
    if (!finish_request(work, "save a copy of", entry->path, error))
        return false;
    take_over(entry, &entry->live.versions[format]);
    text_assign(&entry->copy, path);
    user_tell(writer->api->user, TONE_NOTE, "Saved a copy of %s as %s", entry->name, path);
    return true;
}

static bool save_copies(DeployWriter *writer, GError **error)
{
    g_autoptr(GPtrArray) entries = g_ptr_array_new();
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (DeployEntry, entry, writer->comparison->entries) {
        if (needs_copy(entry)) {
            g_ptr_array_add(entries, entry);
            g_ptr_array_add(paths, copy_path(writer->comparison, entry, writer->id));
        }
    }
    if (!make_folders_of(writer, paths, error))
        return false;
    return run_phase(writer, "Saving copies", FULL_WIDTH, advance_copy, entries, error);
}

static bool advance_manifest(void *self, WorkItem *work, GError **error)
{
    DeployWriter *writer = self;
    g_autofree char *path = workspace_path(writer->comparison->root, MANIFEST_NAME);
    if (work->request.call)
        return finish_request(work, "write", path, error);
    g_autofree char *text = manifest_print(work->subject);
    return object_upload_text(&work->request, writer->api, path, text, time_for_upload(writer, work), error);
}

static bool has_only_whole_seconds(const Comparison *comparison)
{
    FOR_EACH (const DeployEntry, entry, comparison->entries)
        if (entry->live.modified_at % SECOND)
            return false;
    return true;
}

// Writes the entries' records, unless the manifest has them already.
static bool write_manifest(DeployWriter *writer, bool is_finished, GError **error)
{
    Comparison *comparison = writer->comparison;
    g_autoptr(Manifest) manifest = manifest_new(comparison->project, comparison->environment, writer->id);
    g_autofree char *now = format_time(clock_epoch(), false);
    manifest->origin = cJSON_Duplicate(comparison->origin, true);
    json_set_text(manifest->origin, "at", now);
    if (!is_finished)
        json_set_bool(manifest->origin, "unfinished", true);
    // Where times are in whole seconds, an edit within the same second would leave the stamp as it is.
    bool coarse = has_only_whole_seconds(comparison);
    FOR_EACH (const DeployEntry, entry, comparison->entries) {
        Record record = entry->record;
        if (coarse && entry->live.just_modified)
            record.stamp = (Stamp){0};
        if (entry->action != ACTION_NONE && entry->action != ACTION_DISOWN)
            manifest_add(manifest, entry->name, &record);
    }
    if (manifest_equal(manifest, comparison->manifest))
        return true;
    g_autoptr(GPtrArray) one = g_ptr_array_new();
    g_ptr_array_add(one, manifest);
    if (!run_phase(writer, "Recording", FULL_WIDTH, advance_manifest, one, error))
        return false;
    manifest_free(comparison->manifest);
    comparison->manifest = g_steal_pointer(&manifest);
    return true;
}

// Looks until the entry is up to date, and fails if what it then holds is someone's work. The caller may write once
// this leaves the item without a request.
static bool look_before_writing(DeployWriter *writer, WorkItem *work, GError **error)
{
    DeployEntry *entry = work->subject;
    if (!work->request.call && entry->live.exists && clock_now() - entry->live.seen_at > FRESH_FOR) {
        object_get_status(&work->request, writer->api, entry->path);
        return true;
    }
    if (!entry_identify(entry, writer->api, &work->request, error))
        return false;
    if (work->request.call || !entry_has_content(entry) || entry_is_ours(entry))
        return true;
    g_autofree char *how = how_to_see_an_edit(writer->comparison);
    return fail(error, ERROR_REFUSED,
                "%s was edited in the workspace during the deploy, which stopped without touching it.\n"
                "%s, and try again.",
                entry->name, how);
}

// Takes in a write that is done or in doubt. After any write the object is looked at again: to confirm it, or because
// someone may have edited it before a resend.
static bool conclude_write(DeployWriter *writer, WorkItem *work, const char *verb, GError **error)
{
    DeployEntry *entry = work->subject;
    Call *call = work->request.call;
    g_autoptr(GError) cause = NULL;
    work->written = call_done(call) && call_wait(call, &cause);
    bool raced = error_is(cause, ERROR_CONFLICT) || error_is(cause, ERROR_NOT_FOUND);
    bool may_try_again = raced && work->writes < MOST_WRITES;
    if (cause && !may_try_again) {
        // From a deploy, ERROR_CONFLICT would mean that the lock was lost.
        int code = error_is(cause, ERROR_CONFLICT) ? ERROR_REFUSED : cause->code;
        return fail(error, code, "cannot %s %s: %s", verb, entry->path, cause->message);
    }
    entry->live = (LiveObject){0};
    object_get_status(&work->request, writer->api, entry->path);
    return true;
}

// Takes in the item's latest request, whether that was a write or a look.
static bool take_answer(DeployWriter *writer, WorkItem *work, const char *verb, GError **error)
{
    if (work->request.kind == REQUEST_WRITE)
        return conclude_write(writer, work, verb, error);
    return look_before_writing(writer, work, error);
}

static void count_write(WorkItem *work)
{
    work->writes++;
    work->looks_before_resend = work->writes < MOST_WRITES;
}

static bool advance_removal(void *self, WorkItem *work, GError **error)
{
    DeployWriter *writer = self;
    DeployEntry *entry = work->subject;
    if (!take_answer(writer, work, "delete", error))
        return false;
    bool is_looking = work->request.call && !work->written;
    if (is_looking)
        return true;
    if (entry->live.exists) {
        count_write(work);
        object_delete(&work->request, writer->api, entry->path);
        return true;
    }
    object_request_clear(&work->request);
    entry->removed = !entry->item && version_exists(&entry->record.deployed);
    entry->record = (Record){.pending = entry->record.pending};
    return true;
}

typedef struct {
    const Assembly *assembly;
    const DeployEntry *entry;
} ItemUpload;

static bool produce_item(const void *self, Sink sink, void *data, GError **error)
{
    const ItemUpload *source = self;
    const DeployEntry *entry = source->entry;
    Version version;
    if (!version_of_item(source->assembly, entry->item, sink, data, &version, error))
        return false;
    if (!hash_equal(&version.digest, &entry->wanted.digest))
        return fail(error, ERROR_REFUSED, "%s changed during the deploy. Deploy again.", entry->item->path);
    return true;
}

// Content is read back if it can be, or an edit just after the upload would pass for ours. Without
// a stamp the next deploy reads the content instead, so a failure to look does not fail the deploy.
static bool confirm_upload(DeployWriter *writer, WorkItem *work, GError **error)
{
    DeployEntry *entry = work->subject;
    if (!entry_identify(entry, writer->api, &work->request, NULL)) {
        object_request_clear(&work->request);
        return true;
    }
    if (work->request.call)
        return true;
    if (!entry->live.exists)
        return fail(error, ERROR_REFUSED,
                    "%s is not there after its upload: it was deleted, or the workspace gave it another name. Deploy "
                    "again. If that fails too, rename the file or exclude it.",
                    entry->name);
    // A workspace adds to a dashboard as it pleases, so only what it made of ours can show a later edit.
    const Version *read_back = &entry->live.versions[FORMAT_FILE];
    if (entry->live.type == OBJECT_DOCUMENT && version_exists(read_back))
        entry->record.deployed.fingerprint = read_back->fingerprint;
    if (entry_is_ours(entry))
        entry->record.stamp = entry->live.stamp;
    else
        user_tell(writer->api->user, TONE_WARNING, "%s was changed in the workspace just after its upload",
                  entry->name);
    return true;
}

static bool advance_upload(void *self, WorkItem *work, GError **error)
{
    DeployWriter *writer = self;
    DeployEntry *entry = work->subject;
    if (work->written)
        return confirm_upload(writer, work, error);
    if (!take_answer(writer, work, "upload", error))
        return false;
    if (work->written) {
        entry->uploaded = true;
        entry->record = (Record){.deployed = entry->wanted};
    }
    if (work->request.call)
        return true;
    count_write(work);
    ItemUpload source = {writer->comparison->assembly, entry};
    Upload upload = {
        .path = entry->path,
        .format = entry->item->format,
        .language = entry->item->language,
        .overwrite = entry->live.exists,
        .slow = time_for_upload(writer, work),
        .produce = produce_item,
        .source = &source,
    };
    return object_upload(&work->request, writer->api, &upload, error);
}

// A folder must be empty when it is deleted. So folders go last and one by one, in reverse order of name, which puts
// each after the folders within it.
static bool clear_the_way(DeployWriter *writer, GError **error)
{
    g_autoptr(GPtrArray) objects = g_ptr_array_new();
    g_autoptr(GPtrArray) folders = g_ptr_array_new();
    FOR_EACH (DeployEntry, entry, writer->comparison->entries)
        if (entry->in_the_way)
            g_ptr_array_insert(entry->live.type == OBJECT_FOLDER ? folders : objects, 0, entry);
    if (!run_phase(writer, "Making room", DELETE_WIDTH, advance_removal, objects, error))
        return false;
    return run_phase(writer, "Making room", 1, advance_removal, folders, error);
}

static void warn_of_disowned(const Comparison *comparison)
{
    FOR_EACH (const DeployEntry, entry, comparison->entries)
        if (entry->action == ACTION_DISOWN)
            user_tell(
                comparison->api->user, TONE_WARNING,
                "%s has lost its source but was edited in the workspace, so it stays. It can run until you delete it.",
                entry->name);
}

// With this on record before anything changes, the next deploy knows an upload of ours even if we are killed.
static bool record_intent(DeployWriter *writer, GError **error)
{
    bool has_work = false;
    FOR_EACH (DeployEntry, entry, writer->comparison->entries) {
        if (entry->action == ACTION_UPLOAD)
            entry->record.pending = entry->wanted;
        has_work |= entry->action == ACTION_UPLOAD || entry->action == ACTION_REMOVE;
    }
    return write_manifest(writer, !has_work, error);
}

static bool upload_sources(DeployWriter *writer, GError **error)
{
    g_autoptr(GPtrArray) uploads = g_ptr_array_new();
    g_autoptr(GPtrArray) without_folder = g_ptr_array_new();
    FOR_EACH (DeployEntry, entry, writer->comparison->entries) {
        if (entry->action != ACTION_UPLOAD)
            continue;
        g_ptr_array_add(uploads, entry);
        g_autofree char *folder = g_path_get_dirname(entry->name);
        if (!streq(folder, ".") && !comparison_has_folder(writer->comparison, folder))
            g_ptr_array_add(without_folder, entry->path);
    }
    if (!make_folders_of(writer, without_folder, error))
        return false;
    return run_phase(writer, "Uploading", FULL_WIDTH, advance_upload, uploads, error);
}

static bool remove_leftovers(DeployWriter *writer, GError **error)
{
    g_autoptr(GPtrArray) leftovers = g_ptr_array_new();
    FOR_EACH (DeployEntry, entry, writer->comparison->entries)
        if (entry->action == ACTION_REMOVE && !entry->in_the_way)
            g_ptr_array_add(leftovers, entry);
    return run_phase(writer, "Removing", DELETE_WIDTH, advance_removal, leftovers, error);
}

bool apply_actions(Comparison *comparison, Lock *lock, const char *id, GError **error)
{
    DeployWriter writer = {comparison, comparison->api, lock, id};
    if (!save_copies(&writer, error))
        return false;
    warn_of_disowned(comparison);
    if (!record_intent(&writer, error))
        return false;
    if (!clear_the_way(&writer, error))
        return false;
    if (!upload_sources(&writer, error))
        return false;
    // Only now, so that a renamed notebook is never missing under both of its names.
    if (!remove_leftovers(&writer, error))
        return false;
    return write_manifest(&writer, true, error);
}
