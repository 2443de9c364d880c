#include "run/dispatch/result_words.h"

#include <glib.h>
#include <string.h>

// Only this much of a result is looked at.
#define START_LENGTH 2000

// Brackets, quotes and emoji may come before the first word.
#define START "^[^a-z0-9]*"
#define FAILURE_WORD "(fail|failed|failure|error|exception)\\b"
// What follows the word is not a count of nothing, as in "Failed rows: 0" or {"error": null}.
#define NOT_NOTHING "(?!(\\s\\w+)?\\s*['\"]?[:=]\\s*(0\\b|null|none|false|\\[\\]|\"\"|''))"

static const char *const patterns[] = {
    // "FAILED: ..." or "[ERROR] ..."
    START FAILURE_WORD NOT_NOTHING,
    // "FAILED_VALIDATION: ...". In small letters such a word names a count, as "failed_rows" does.
    START "(?-i:(FAILED|FAILURE|ERROR)(_[A-Z]+)+)\\b" NOT_NOTHING,
    // "ValueError: ..."
    START "(?-i:[A-Z]\\w*(Error|Exception))(?=:)" NOT_NOTHING,
    // "Bronze load FAILED" or "bronze load failed: ...", but not "No check FAILED"
    START "(?!(no|none|nothing|zero)\\b)([a-z][\\w./-]* ){1,6}((?-i:FAILED)\\b|failed(?=:))" NOT_NOTHING,
    // {"status": "FAILED"}, also as Python prints it, or "status=error"
    ("\\b(status|state|result)['\"]?\\s*[:=]\\s*['\"]?" FAILURE_WORD),
    // {"success": false}
    "\\b(success|succeeded)['\"]?\\s*[:=]\\s*['\"]?false\\b",
};

bool result_speaks_of_failure(const char *result)
{
    if (!result)
        return false;
    g_autofree char *start = g_strndup(result, strnlen(result, START_LENGTH));
    for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
        if (g_regex_match_simple(patterns[i], start, G_REGEX_CASELESS | G_REGEX_RAW, 0))
            return true;
    return false;
}
