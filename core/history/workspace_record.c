#include "history/workspace_record.h"

#include "api/workspace.h"
#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "deploy/manifest.h"
#include "deploy/object_request.h"
#include "history/public_journal.h"

#include <string.h>

#define RECORD_SUFFIX ".jsonl"
#define RECORDS_ARE_KEPT (60 * (24 * HOUR))
// The workspace takes two deletions a second, so each command does a little.
#define MOST_EXPIRED_AT_ONCE 3
#define LARGEST_RECORD (256 * MEGABYTE)
// A workspace takes files of any size, but may export none above 10 MB. So a record is cut into parts of this size:
// ID.jsonl, ID.jsonl.1 and so on. The first part that is shorter, or empty, ends it. They are written from the last to
// the first, so that a reader never gets to one that is yet to come.
#define PART_SIZE (8 * MEGABYTE)
// The whole file is written each time, so a large one is written less often.
#define LEAST_PAUSE (3 * SECOND)
#define BYTES_PER_SECOND_OF_PAUSE 50000
#define LAST_WRITE_WAIT (4 * SECOND)
#define LAST_WRITE_WAIT_PER_MEGABYTE SECOND

struct RecordWriter {
    Api *api;
    char *root, *path;
    const Journal *journal;
    PublicJournal public;
    GHashTable *in_use;

    ObjectRequest request;
    gsize part; // that the request writes
    bool is_making_folder, has_made_folder, is_refused;
    gint64 sent, written; // marks of the journal; `written` is -1 before the first write
    Millis sent_at, retry_at;
    GError *failure;   // of the latest write, if the workspace was out of reach
    Call *listing;     // to find what has expired
    GArray *deletions; // ObjectRequest
};

RecordWriter *record_writer_new(Api *api, const char *root, const Journal *journal, const char *id, GHashTable *in_use)
{
    RecordWriter *writer = g_new(RecordWriter, 1);
    g_autofree char *name = g_strconcat(RECORD_FOLDER "/", id, RECORD_SUFFIX, NULL);
    *writer = (RecordWriter){api, g_strdup(root), workspace_path(root, name), journal, .in_use = in_use, .written = -1};
    writer->deletions = object_requests_new(0);
    writer->is_refused = !public_journal_open(&writer->public, journal_path(journal), NULL);
    return writer;
}

void record_writer_free(RecordWriter *writer)
{
    object_request_clear(&writer->request);
    g_clear_error(&writer->failure);
    call_free(writer->listing);
    g_array_unref(writer->deletions);
    public_journal_clear(&writer->public);
    g_hash_table_unref(writer->in_use);
    g_free(writer->root);
    g_free(writer->path);
    g_free(writer);
}

Call *record_start_listing(Api *api, const char *root)
{
    return workspace_start_listing(api, root, RECORD_FOLDER);
}

static char *path_of_part(const char *record_path, gsize part)
{
    return part ? g_strdup_printf("%s.%zu", record_path, part) : g_strdup(record_path);
}

// NULL if the file is no part of a record.
static char *id_of(const Object *file)
{
    g_autofree char *name = g_path_get_basename(file->name);
    const char *suffix = g_strrstr(name, RECORD_SUFFIX);
    if (file->type != OBJECT_FILE || !suffix || *name == '.')
        return NULL;
    const char *number = suffix + strlen(RECORD_SUFFIX);
    return strspn(number, ".0123456789") == strlen(number) ? g_strndup(name, (gsize)(suffix - name)) : NULL;
}

static void delete_expired(RecordWriter *writer)
{
    g_autoptr(Call) listing = g_steal_pointer(&writer->listing);
    g_autoptr(GPtrArray) files = workspace_finish_listing(listing, writer->root, RECORD_FOLDER, NULL);
    Millis oldest_kept = http_server_time(writer->api->http) - RECORDS_ARE_KEPT;
    for (guint i = 0; files && i < files->len && writer->deletions->len < MOST_EXPIRED_AT_ONCE; i++) {
        const Object *file = files->pdata[i];
        g_autofree char *id = id_of(file);
        if (!id || file->modified_at <= 0 || file->modified_at > oldest_kept ||
            g_hash_table_contains(writer->in_use, id))
            continue;
        g_autofree char *path = workspace_path(writer->root, file->name);
        ObjectRequest deletion = {0};
        object_delete(&deletion, writer->api, path);
        g_array_append_val(writer->deletions, deletion);
    }
}

static void give_up(RecordWriter *writer, const GError *cause)
{
    writer->is_refused = true;
    user_tell(writer->api->user, TONE_WARNING, "cannot write %s, so only this checkout can resume the invocation: %s",
              writer->path, cause->message);
}

static void forget_request(RecordWriter *writer)
{
    object_request_clear(&writer->request);
    writer->is_making_folder = false;
}

static void write_part(RecordWriter *writer, gsize part)
{
    writer->part = part;
    const GString *whole = writer->public.text;
    g_autofree char *text = g_strndup(whole->str + part * PART_SIZE, MIN(whole->len - part * PART_SIZE, PART_SIZE));
    g_autofree char *path = path_of_part(writer->path, part);
    g_autoptr(GError) cause = NULL;
    if (!object_upload_text(&writer->request, writer->api, path, text, 0, &cause))
        give_up(writer, cause);
    loop_wake_at(writer->api->loop, 0);
}

static void take_reply(RecordWriter *writer)
{
    g_autoptr(GError) cause = NULL;
    bool was_making_folder = writer->is_making_folder;
    call_wait(writer->request.call, &cause);
    forget_request(writer);
    g_clear_error(&writer->failure);
    if (!cause && was_making_folder) {
        writer->has_made_folder = true;
    } else if (!cause && writer->part > 0) {
        write_part(writer, writer->part - 1);
    } else if (!cause) {
        if (writer->written < 0 && !writer->has_made_folder)
            writer->listing = record_start_listing(writer->api, writer->root);
        writer->written = writer->sent;
    } else if (error_is(cause, ERROR_NOT_FOUND) && !writer->has_made_folder) {
        g_autofree char *folder = workspace_path(writer->root, RECORD_FOLDER);
        object_make_folder(&writer->request, writer->api, folder);
        writer->is_making_folder = true;
    } else if (error_is(cause, ERROR_UNREACHABLE) || error_is(cause, ERROR_INTERRUPTED)) {
        writer->retry_at = clock_now() + LEAST_PAUSE;
        if (error_is(cause, ERROR_UNREACHABLE))
            writer->failure = g_steal_pointer(&cause);
    } else {
        give_up(writer, cause);
    }
}

static void start_write(RecordWriter *writer)
{
    public_journal_extend(&writer->public);
    writer->sent = journal_mark(writer->journal);
    writer->sent_at = clock_now();
    if (writer->public.text->len == 0)
        writer->is_refused = true;
    else
        write_part(writer, writer->public.text->len / PART_SIZE);
    loop_wake_at(writer->api->loop, 0);
}

static Millis next_write_at(const RecordWriter *writer, gint64 urgent)
{
    if (writer->written < MAX(urgent, 0))
        return writer->retry_at;
    Millis pause = LEAST_PAUSE + (Millis)writer->public.text->len / BYTES_PER_SECOND_OF_PAUSE * SECOND;
    pause = MIN(pause, RECORD_REWRITTEN_EVERY);
    bool has_news = writer->written < journal_mark(writer->journal);
    return MAX(writer->sent_at + (has_news ? pause : RECORD_REWRITTEN_EVERY), writer->retry_at);
}

void record_writer_advance(RecordWriter *writer, gint64 urgent)
{
    if (writer->listing && call_done(writer->listing))
        delete_expired(writer);
    if (writer->request.call && call_done(writer->request.call))
        take_reply(writer);
    if (!writer->request.call && !writer->is_refused && loop_due(writer->api->loop, next_write_at(writer, urgent)))
        start_write(writer);
}

bool record_writer_has_written(const RecordWriter *writer, gint64 mark)
{
    return writer->is_refused || writer->written >= mark;
}

const GError *record_writer_failure(const RecordWriter *writer)
{
    return writer->failure;
}

void record_writer_pause(RecordWriter *writer)
{
    if (writer->request.call)
        call_stop_retrying(writer->request.call);
}

void record_writer_finish(RecordWriter *writer, Millis write_time)
{
    Loop *loop = writer->api->loop;
    gint64 end = journal_mark(writer->journal);
    record_writer_advance(writer, end);
    // An earlier write may have to end first.
    Millis for_size = (Millis)(writer->public.text->len / MEGABYTE) * LAST_WRITE_WAIT_PER_MEGABYTE;
    Millis deadline = clock_now() + clock_from_wall(LAST_WRITE_WAIT + for_size) + 2 * write_time;
    while (!record_writer_has_written(writer, end) && !writer->failure && !loop_interrupted(loop, NULL) &&
           !loop_due(loop, deadline)) {
        // A write without an answer must not use up the time. If it arrives after all, the record is only behind.
        if (writer->request.call && loop_due(loop, writer->sent_at + LEAST_PAUSE + 2 * write_time) &&
            writer->sent < end)
            forget_request(writer);
        else
            loop_turn(loop);
        record_writer_advance(writer, end);
    }
}

// A journal only grows, so one that is as long as its record is the same. A success is final.
static bool may_have_news(const History *history, const char *id, const Object *file)
{
    g_autoptr(Journal) journal = history_open(history, id, NULL);
    if (!journal)
        return true;
    if (journal_is_live(journal) || journal_ends_in_success(journal))
        return false;
    g_auto(PublicJournal) public = {0};
    if (public_journal_open(&public, journal_path(journal), NULL))
        public_journal_extend(&public);
    return (gint64) public.text->len != file->size || history_has_older_record(history, id, file->modified_at);
}

static int compare_newest_first(const void *a, const void *b)
{
    return strcmp((*(Object *const *)b)->name, (*(Object *const *)a)->name);
}

// A file (borrowed) for each record, newest first: its first part, which is given the size of the whole.
static GPtrArray *first_parts(GPtrArray *files)
{
    g_ptr_array_sort(files, compare_newest_first);
    GPtrArray *records = g_ptr_array_new();
    gint64 size = 0;
    FOR_EACH (Object, file, files) {
        g_autofree char *id = id_of(file);
        if (!id)
            continue;
        size += file->size;
        if (g_str_has_suffix(file->name, RECORD_SUFFIX)) {
            file->size = size;
            size = 0;
            g_ptr_array_add(records, file);
        }
    }
    return records;
}

static bool is_asked_for(RecordChoice choice, guint position, const char *id)
{
    return position < choice.latest || streq(id, choice.id);
}

// When the oldest invocation began that the history has or is to get. The files are sorted.
static Millis start_of_history(const History *history, const GPtrArray *files, RecordChoice choice)
{
    g_autoptr(GPtrArray) ids = history_ids(history);
    Millis start = ids->len > 0 ? history_time_of_id(ids->pdata[0]) : NEVER;
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *id = id_of(files->pdata[i]);
        Millis began = is_asked_for(choice, i, id) ? history_time_of_id(id) : NEVER;
        start = MIN(start, began);
    }
    return start;
}

static GPtrArray *choose_files(const History *history, GPtrArray *listed, RecordChoice choice)
{
    g_autoptr(GPtrArray) files = first_parts(listed);
    Millis since = choice.leaves_no_gap ? start_of_history(history, files, choice) : NEVER;
    GPtrArray *chosen = g_ptr_array_new();
    for (guint i = 0; i < files->len; i++) {
        Object *file = files->pdata[i];
        g_autofree char *id = id_of(file);
        if ((is_asked_for(choice, i, id) || file->modified_at >= since) && may_have_news(history, id, file))
            g_ptr_array_add(chosen, file);
    }
    return chosen;
}

// `download` is of the first part.
static char *read_record(Api *api, const char *root, const Object *file, ObjectRequest *download, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autofree char *path = workspace_path(root, file->name);
    for (gsize next = 1;; next++) {
        g_autoptr(GBytes) part = object_finish_download(download, file->name, LARGEST_RECORD - text->len, error);
        if (!part)
            return NULL;
        g_string_append_len(text, g_bytes_get_data(part, NULL), (gssize)g_bytes_get_size(part));
        if (g_bytes_get_size(part) != PART_SIZE)
            break;
        g_autofree char *next_path = path_of_part(path, next);
        if (!object_download(download, api, next_path, FORMAT_FILE, error))
            return NULL;
    }
    return g_string_free(g_steal_pointer(&text), false);
}

static bool take_record(Api *api, const char *root, History *history, const Object *file, ObjectRequest *download,
                        GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *record = read_record(api, root, file, download, &cause);
    if (!record)
        return error_is(cause, ERROR_NOT_FOUND) || fail_with(error, &cause);
    g_autofree char *id = id_of(file);
    if (history_take_in_record(history, id, record, file->modified_at, &cause))
        return true;
    if (!error_is(cause, ERROR_REFUSED))
        return fail_with(error, &cause);
    user_tell(history->user, TONE_WARNING, "%s in the workspace is passed over: %s", file->name, cause->message);
    return true;
}

bool record_fetch(Api *api, const char *root, Call *listing, History *history, RecordChoice choice, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GPtrArray) files = workspace_finish_listing(listing, root, RECORD_FOLDER, &cause);
    if (!files)
        return error_is(cause, ERROR_NOT_FOUND) || error_is(cause, ERROR_DENIED) || fail_with(error, &cause);
    g_autoptr(GPtrArray) chosen = choose_files(history, files, choice);
    // So many at a time, since each takes a temporary file.
    for (guint first = 0; first < chosen->len; first += RECORDS_FETCHED) {
        g_autoptr(GArray) downloads = object_requests_new(MIN(chosen->len - first, RECORDS_FETCHED));
        for (guint i = 0; i < downloads->len; i++) {
            g_autofree char *path = workspace_path(root, ((const Object *)chosen->pdata[first + i])->name);
            if (!object_download(&g_array_index(downloads, ObjectRequest, i), api, path, FORMAT_FILE, error))
                return false;
        }
        for (guint i = 0; i < downloads->len; i++)
            if (!take_record(api, root, history, chosen->pdata[first + i], &g_array_index(downloads, ObjectRequest, i),
                             error))
                return false;
    }
    return true;
}
