#include "history/public_journal.h"

#include "base/text.h"
#include "history/records.h"
#include "history/salted.h"

#include <stdlib.h>
#include <string.h>

#define DIGESTS "parameters selection configured outside_values settings"
#define VALUES "parameters variables"
// A server's message can quote a parameter or a result.
#define MESSAGES "error run_error"
#define IN_PLACE_OF_MESSAGE "it failed, and the reason is kept only where it ran"

static void make_public(cJSON *node, const char *salt)
{
    for (cJSON *member = node->child; member; member = member->next) {
        if (cJSON_IsString(member) && text_in(member->string, DIGESTS)) {
            g_autofree char *salted = salted_digest(salt, member->valuestring);
            cJSON_SetValuestring(member, salted);
        } else if (cJSON_IsString(member) && text_in(member->string, MESSAGES)) {
            cJSON_SetValuestring(member, IN_PLACE_OF_MESSAGE);
        } else if (cJSON_IsObject(member) && text_in(member->string, VALUES)) {
            salt_values(salt, member);
        } else {
            make_public(member, salt);
        }
    }
}

// NULL for a line that stays on this machine. The first line sets *salt.
static char *public_line(const char *line, char **salt)
{
    if (g_str_has_prefix(line, OUTPUT_RECORD_START) || g_str_has_prefix(line, FETCHED_RECORD_START))
        return NULL;
    g_autoptr(cJSON) record = json_parse(line, strlen(line));
    if (!*salt && json_int(record, "version") == JOURNAL_VERSION && json_get(record, "begin"))
        *salt = salt_for(json_text(record, "begin.host"), json_text(record, "begin.env"));
    if (!record || !*salt)
        return NULL;
    json_remove(json_get(record, "begin"), "profile"); // a name in this machine's ~/.databrickscfg
    make_public(record, *salt);
    g_autofree char *text = json_print(record);
    return g_strconcat(text, "\n", NULL);
}

// NULL at the end. A line that is still being written is left for the next time.
static char *next_line(FILE *file)
{
    g_autofree char *line = NULL;
    size_t size = 0;
    ssize_t length = getline(&line, &size, file);
    if (length > 0 && line[length - 1] == '\n')
        return g_steal_pointer(&line);
    fseeko(file, -MAX(length, 0), SEEK_CUR);
    return NULL;
}

bool public_journal_open(PublicJournal *journal, const char *path, GError **error)
{
    *journal = (PublicJournal){fopen(path, "re"), .text = g_string_new(NULL)};
    return journal->file || file_fail(error, "read", path);
}

void public_journal_clear(PublicJournal *journal)
{
    if (journal->file)
        fclose(journal->file);
    if (journal->text)
        g_string_free(journal->text, true);
    g_free(journal->salt);
    *journal = (PublicJournal){0};
}

void public_journal_extend(PublicJournal *journal)
{
    for (;;) {
        g_autofree char *line = next_line(journal->file);
        if (!line)
            return;
        g_autofree char *public = public_line(line, &journal->salt);
        if (public)
            g_string_append(journal->text, public);
    }
}

GString *public_journal_merge(const char *path, const char *record)
{
    g_autoptr(FILE) file = fopen(path, "re");
    g_autoptr(GString) merged = g_string_new(NULL);
    g_autofree char *salt = NULL;
    const char *rest = record;
    while (file && *rest) {
        g_autofree char *line = next_line(file);
        g_autofree char *public = line ? public_line(line, &salt) : NULL;
        if (!line || (public && strncmp(rest, public, strlen(public)) != 0))
            break;
        g_string_append(merged, line);
        rest += public ? strlen(public) : 0;
    }
    if (!*rest)
        return NULL;
    g_string_append(merged, rest);
    return g_steal_pointer(&merged);
}
