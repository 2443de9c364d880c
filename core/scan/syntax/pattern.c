#include "scan/syntax/pattern.h"

#include <pcre2.h>

struct Pattern {
    pcre2_code *code;
    pcre2_match_data *match;
};

Pattern *pattern_new(const char *source)
{
    int error = 0;
    PCRE2_SIZE offset = 0;
    Pattern *pattern = g_new(Pattern, 1);
    pattern->code = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
                                  PCRE2_ANCHORED | PCRE2_EXTENDED | PCRE2_DOTALL, &error, &offset, NULL);
    g_assert(pattern->code);
    pcre2_jit_compile(pattern->code, PCRE2_JIT_COMPLETE); // where it fails, matching is merely slower
    pattern->match = pcre2_match_data_create_from_pattern(pattern->code, NULL);
    return pattern;
}

void pattern_free(Pattern *pattern)
{
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    g_free(pattern);
}

int pattern_take(Pattern *pattern, const char **at, const char *end, const char **start)
{
    int group = pcre2_match(pattern->code, (PCRE2_SPTR)*at, (PCRE2_SIZE)(end - *at), 0, 0, pattern->match, NULL) - 1;
    if (group <= 0)
        return 0;
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(pattern->match);
    *start = *at + offsets[2 * (gsize)group];
    *at += offsets[1];
    return group;
}
