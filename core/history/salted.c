// A salted text is "salted:SALT:HASH".
#include "history/salted.h"

#include "base/text.h"
#include "settings/secrets.h"

#include <string.h>

#define MARK "salted:"
#define SALT_LENGTH 12

char *salt_for(const char *host, const char *env)
{
    g_autofree char *place = g_strdup_printf("%s %s", host ? host : "", env ? env : "");
    g_autofree char *digest = text_digest(place);
    return g_strndup(digest, SALT_LENGTH);
}

static char *salted_text(const char *salt, const char *text)
{
    g_autofree char *hash = g_compute_hmac_for_string(G_CHECKSUM_SHA256, (const guchar *)salt, strlen(salt), text, -1);
    return g_strdup_printf(MARK "%s:%.32s", salt, hash);
}

static bool salted_text_matches(const char *salted, const char *text)
{
    if (!salted || !text || !g_str_has_prefix(salted, MARK))
        return false;
    g_autofree char *salt = g_strndup(salted + strlen(MARK), SALT_LENGTH);
    g_autofree char *expected = salted_text(salt, text);
    return streq(salted, expected);
}

char *salted_digest(const char *salt, const char *digest)
{
    return !digest || g_str_has_prefix(digest, MARK) ? g_strdup(digest)
                                                     : salted_text(salt, secrets_public_digest(digest));
}

bool digest_matches(const char *recorded, const char *digest)
{
    if (!recorded || !digest)
        return recorded == digest;
    // Of a digest that covers a secret, a journal of format 1 has only the first part.
    g_autofree char *whole = g_strndup(digest, strcspn(digest, "/"));
    return streq(recorded, digest) || streq(recorded, whole) ||
           salted_text_matches(recorded, secrets_public_digest(digest));
}

bool digest_leaves_secret_open(const char *recorded, const char *digest)
{
    return recorded && digest && g_str_has_prefix(recorded, MARK) && secrets_public_digest(digest) != digest;
}

void salt_values(const char *salt, cJSON *values)
{
    for (cJSON *value = values ? values->child : NULL, *next; value; value = next) {
        next = value->next;
        if (!cJSON_IsString(value))
            continue;
        g_autofree char *salted = salted_text(salt, value->valuestring), *key = g_strdup(value->string);
        cJSON *hidden = cJSON_CreateObject();
        json_set_text(hidden, "hash", salted);
        cJSON_ReplaceItemInObjectCaseSensitive(values, key, hidden);
    }
}

bool value_matches(const cJSON *recorded, const char *value)
{
    if (cJSON_IsObject(recorded))
        return salted_text_matches(json_text(recorded, "hash"), value);
    return cJSON_IsNull(recorded) || streq(cJSON_GetStringValue(recorded), value);
}
