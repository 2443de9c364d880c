#include "run/result_words.h"

#include <glib.h>
#include <string.h>

// Only this much of a result is looked at.
#define START_LENGTH 2000

#define FAILURE_WORD "(fail|failed|failure|error)\\b"
// "FAILED: ..." or "[ERROR] ...", but not "Failed rows: 0" or "failed: 0".
#define AS_FIRST_WORD "^\\W*" FAILURE_WORD "(?!(\\s\\w+)?\\s*['\"]?[:=]\\s*(0\\b|null|none|false|\\[\\]|\"\"|''))"
// {"status": "FAILED"}, also as Python prints it, or "status=error".
#define AS_STATUS "\\b(status|state|result)['\"]?\\s*[:=]\\s*['\"]?" FAILURE_WORD

bool result_speaks_of_failure(const char *result)
{
    if (!result)
        return false;
    g_autofree char *start = g_strndup(result, strnlen(result, START_LENGTH));
    return g_regex_match_simple(AS_FIRST_WORD "|" AS_STATUS, start, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}
