#include "engine/local/scrub.h"

#include "base/each.h"
#include "base/error.h"
#include "base/text.h"
#include "settings/secrets.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_OUTCOME (64 * MEGABYTE)

// Nothing reads these once the process has ended. Those that end in ".new" are left if it was killed as it wrote.
static bool remove_drafts(const Process *process, GError **error)
{
    static const char *const names[] = {"verdict.json", "verdict.json.new", "outcome.json.new"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        g_autofree char *path = g_build_filename(process->folder, names[i], NULL);
        if (unlink(path) != 0 && errno != ENOENT)
            return file_fail(error, "remove", path);
    }
    return true;
}

static bool scrub_outcome(const Process *process, const GPtrArray *secrets, GError **error)
{
    g_autofree char *path = g_build_filename(process->folder, "outcome.json", NULL);
    g_autofree char *text = file_read_text(path, LARGEST_OUTCOME, NULL);
    g_autoptr(cJSON) outcome = text ? json_parse(text, strlen(text)) : NULL;
    bool had_secret = false;
    cJSON *field;
    cJSON_ArrayForEach (field, outcome) {
        if (!cJSON_IsString(field) || streq(field->string, "status"))
            continue;
        g_autofree char *hidden = secrets_hide_known(secrets, field->valuestring);
        had_secret |= !streq(hidden, field->valuestring);
        cJSON_SetValuestring(field, hidden);
    }
    if (!had_secret)
        return true;
    g_autofree char *scrubbed = json_print(outcome);
    return file_replace(path, scrubbed, strlen(scrubbed), 0600, error);
}

// Overwrites the secrets that start in the first `length` bytes of `block`, which is the file's content at `offset`.
static bool mask_block(Fd file, off_t offset, const char *block, gsize length, const GPtrArray *secrets)
{
    for (gsize at = 0; at < length; at++) {
        gsize width = secrets_length_at(secrets, block + at);
        if (width == 0)
            continue;
        g_autofree char *stars = g_strnfill(width, '*');
        if (pwrite(file, stars, width, offset + (off_t)at) != (ssize_t)width)
            return false;
    }
    return true;
}

// The log can be large and hold any bytes, so each secret is overwritten where it stands.
static bool scrub_log(const Process *process, const GPtrArray *secrets, GError **error)
{
    g_auto(Fd) log = open(process->log, O_RDWR | O_CLOEXEC);
    if (log < 0)
        return errno == ENOENT || file_fail(error, "write", process->log);
    // Each block is read with enough of the next to hold a secret that starts at its end.
    gsize size = FILE_BLOCK_SIZE;
    FOR_EACH (const char, secret, secrets)
        size = MAX(size, FILE_BLOCK_SIZE + strlen(secret));
    g_autofree char *block = g_malloc(size + 1);
    for (off_t offset = 0;; offset += FILE_BLOCK_SIZE) {
        ssize_t count = pread(log, block, size, offset);
        if (count < 0)
            return file_fail(error, "read", process->log);
        block[count] = '\0';
        if (!mask_block(log, offset, block, MIN((gsize)count, FILE_BLOCK_SIZE), secrets))
            return file_fail(error, "write", process->log);
        if (count <= FILE_BLOCK_SIZE)
            return true;
    }
}

bool scrub_run(const Process *process, const GPtrArray *secrets, GError **error)
{
    if (!remove_drafts(process, error))
        return false;
    if (secrets->len == 0)
        return true;
    return scrub_outcome(process, secrets, error) && scrub_log(process, secrets, error);
}
