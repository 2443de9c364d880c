#include "deploy/origin.h"

#include "base/text.h"
#include "project/git.h"

#define LONGEST_TEXT 200
#define SHOWN_OF_COMMIT 10

cJSON *origin_of_checkout(const char *folder)
{
    cJSON *origin = cJSON_CreateObject();
    g_autofree char *top = git_top(folder);
    g_autofree char *commit = top ? git_commit(folder) : NULL;
    if (commit) {
        json_set_text(origin, "commit", commit);
        json_set_bool(origin, "dirty", git_has_changes(folder));
    }
    return origin;
}

cJSON *origin_parse(const cJSON *json)
{
    static const char *const texts[] = {"by", "at", "commit"}, *const flags[] = {"dirty", "unfinished"};
    g_autoptr(cJSON) origin = cJSON_CreateObject();
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autofree char *text = text_one_line(json_text_or(json, texts[i], ""), LONGEST_TEXT);
        if (*text)
            json_set_text(origin, texts[i], text);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        if (cJSON_IsBool(json_get(json, flags[i])))
            json_set_bool(origin, flags[i], json_true(json, flags[i]));
    return origin->child ? g_steal_pointer(&origin) : NULL;
}

bool origin_is_same_code(const cJSON *a, const cJSON *b)
{
    return streq(json_text(a, "commit"), json_text(b, "commit")) && json_true(a, "dirty") == json_true(b, "dirty") &&
           json_true(a, "unfinished") == json_true(b, "unfinished");
}

char *origin_describe(const cJSON *origin)
{
    GString *text = g_string_new(json_text_or(origin, "at", "at an unknown time"));
    if (json_text(origin, "by"))
        g_string_append_printf(text, " by %s", json_text(origin, "by"));
    g_autofree char *commit = g_strdup(json_text_or(origin, "commit", ""));
    if (g_utf8_strlen(commit, -1) > SHOWN_OF_COMMIT)
        *g_utf8_offset_to_pointer(commit, SHOWN_OF_COMMIT) = '\0';
    if (*commit)
        g_string_append_printf(text, ", from commit %s", commit);
    if (json_true(origin, "dirty"))
        g_string_append(text, " with uncommitted changes");
    if (json_true(origin, "unfinished"))
        g_string_append(text, "; that deploy has not finished");
    return g_string_free(text, false);
}

void origin_tell(User *user, const cJSON *origin)
{
    g_autofree char *text = origin ? origin_describe(origin) : NULL;
    if (text)
        user_tell(user, TONE_NOTE, "Last deployed %s", text);
}
