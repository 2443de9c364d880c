#include "plan/select/words.h"

#include "base/text.h"

#include <string.h>

#define DIGITS "0123456789"
#define SEPARATORS "_-. )"

static const char *const stage_words[] = {
    [STAGE_SETUP] = "setup init initialize initialise initialization bootstrap prerequisites mount mounts",
    [STAGE_DDL] = "ddl",
    [STAGE_LANDING] = "landing source sources download generate generator",
    [STAGE_RAW] = "raw",
    [STAGE_INGEST] = "ingest ingestion ingestions extract extraction",
    [STAGE_BRONZE] = "bronze bronce",
    [STAGE_STAGING] = "staging stg",
    [STAGE_TRANSFORM] = "transform transforms transformation transformations trans clean cleaning cleansing processing",
    [STAGE_SILVER] = "silver plata prata",
    [STAGE_CLEANSED] = "cleaned cleansed processed standardized standardised trusted",
    [STAGE_ENRICHED] = "refined intermediate conformed enriched",
    [STAGE_CURATED] = "curated aggregate aggregates aggregated aggregation aggregations",
    [STAGE_GOLD] = "gold golden oro ouro",
    [STAGE_MARTS] = "mart marts datamart datamarts presentation serving semantic platinum consumption publish",
    [STAGE_REPORTS] = "analytics analysis report reports reporting dashboard dashboards",
};

// These may stand before a number, as in "step3_load".
static const char counted_words[] = "step nb notebook task part stage phase layer";
static const char helper_words[] = "include includes util utils utility utilities helper helpers lib libs test tests "
                                   "archive archives archived old backup backups deprecated scratch sandbox drafts";
// Inside a layer these may well hold steps, as gold/shared or silver/experiments would.
static const char top_helper_words[] = "common shared config configs conf configuration functions modules library "
                                       "testing legacy docs examples demo demos templates exploration explorations "
                                       "exploratory eda experiments adhoc playground tmp temp";

static bool is_separator(char c)
{
    return g_ascii_ispunct(c) || g_ascii_isspace(c);
}

// For a character that is not the first of its name.
static bool starts_word(const char *at)
{
    char previous = at[-1];
    if (is_separator(previous) || g_ascii_isdigit(*at) != g_ascii_isdigit(previous))
        return true;
    // A capital does in "loadBronze" and in "ETLBronze".
    return g_ascii_isupper(*at) && (g_ascii_islower(previous) || g_ascii_islower(at[1]));
}

// "02_BronzeLoad" gives "02", "bronze" and "load".
static GStrv split_words(const char *name)
{
    g_autoptr(GString) spaced = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (is_separator(*at))
            continue;
        if (spaced->len > 0 && starts_word(at))
            g_string_append_c(spaced, ' ');
        g_string_append_c(spaced, g_ascii_tolower(*at));
    }
    return g_strsplit(spaced->str, " ", -1);
}

// Where the number starts, or NULL.
static const char *find_number(const char *name, size_t *length)
{
    g_autofree char *word = g_ascii_strdown(name, (gssize)strcspn(name, DIGITS SEPARATORS));
    const char *start = name;
    if (text_in(word, counted_words))
        start += strlen(word) + strspn(name + strlen(word), SEPARATORS);
    if (!g_ascii_isdigit(*start))
        return NULL;
    const char *end = start + strspn(start, DIGITS);
    while (*end && strchr("._-", *end) && g_ascii_isdigit(end[1])) // "1.2_load"
        end += 1 + strspn(end + 1, DIGITS);
    if (g_ascii_isalpha(*end) && !g_ascii_isalpha(end[1])) // "02a_load"
        end++;
    *length = (size_t)(end - start);
    return start;
}

char *name_number(const char *name)
{
    size_t length = 0;
    const char *start = find_number(name, &length);
    return start ? g_strndup(start, length) : NULL;
}

bool name_is_numbered(const char *name)
{
    size_t length = 0;
    return find_number(name, &length) != NULL;
}

const char *name_without_number(const char *name)
{
    size_t length = 0;
    const char *start = find_number(name, &length);
    return start ? start + length + strspn(start + length, SEPARATORS) : name;
}

bool stage_is_setup(PipelineStage stage)
{
    return stage == STAGE_SETUP || stage == STAGE_DDL;
}

bool stage_is_medallion(PipelineStage stage)
{
    return stage == STAGE_BRONZE || stage == STAGE_SILVER || stage == STAGE_GOLD;
}

// `next` is the word after it, or NULL.
static PipelineStage word_stage(const char *word, const char *next)
{
    if (streq(word, "set") && streq(next, "up"))
        return STAGE_SETUP;
    if (streq(word, "create") && next && text_in(next, "catalog catalogs schema schemas database databases"))
        return STAGE_SETUP;
    if (streq(word, "create") && streq(next, "tables"))
        return STAGE_DDL;
    for (PipelineStage stage = STAGE_SETUP; stage <= STAGE_REPORTS; stage++)
        if (text_in(word, stage_words[stage]))
            return stage;
    return STAGE_UNKNOWN;
}

// Of several words the one after "to" counts, as in "raw_to_bronze"; else the latest of bronze, silver and gold; else
// the first.
PipelineStage name_stage(const char *name)
{
    g_auto(GStrv) words = split_words(name);
    PipelineStage medallion = STAGE_UNKNOWN, other = STAGE_UNKNOWN;
    for (guint i = 0; words[i]; i++) {
        PipelineStage stage = word_stage(words[i], words[i + 1]);
        bool follows_to = stage && i > 0 && streq(words[i - 1], "to");
        if (follows_to)
            return stage;
        if (stage_is_medallion(stage))
            medallion = MAX(medallion, stage);
        else if (!other)
            other = stage;
    }
    return medallion ? medallion : other;
}

bool name_generates_results(const char *name)
{
    g_auto(GStrv) words = split_words(name);
    bool generates = false, has_late_word = false;
    for (guint i = 0; words[i]; i++) {
        generates |= text_in(words[i], "generate generator");
        has_late_word |= word_stage(words[i], NULL) >= STAGE_MARTS;
    }
    return generates && has_late_word;
}

static char *spaced_words(const char *name)
{
    g_auto(GStrv) words = split_words(name);
    g_autofree char *joined = g_strjoinv(" ", words);
    return g_strconcat(" ", joined, " ", NULL);
}

bool name_holds(const char *name, const char *phrase)
{
    g_autofree char *all = spaced_words(name);
    g_autofree char *wanted = spaced_words(phrase);
    return strstr(all, wanted) != NULL;
}

bool name_is_helper_folder(const char *name, bool top)
{
    g_auto(GStrv) words = split_words(name_without_number(name));
    guint count = g_strv_length(words);
    if (count == 1)
        return text_in(words[0], helper_words) || (top && text_in(words[0], top_helper_words));
    return top && count > 1 && text_in(words[count - 1], helper_words); // "bronze_old", "unit_tests"
}

char *path_top(const char *path)
{
    return g_strndup(path, strcspn(path, "/"));
}

PipelineStage path_stage(const char *path)
{
    g_autofree char *top = path_top(path);
    return name_stage(top);
}

bool path_has_number(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    for (guint i = 0; parts[i]; i++)
        if (name_is_numbered(parts[i]))
            return true;
    return false;
}

bool path_cut_last_part(char *path)
{
    char *slash = strrchr(path, '/');
    if (!slash)
        return false;
    *slash = '\0';
    return true;
}

bool name_speaks_of_checking(const char *name)
{
    g_auto(GStrv) words = split_words(name_without_number(name));
    for (char **word = words; *word; word++) {
        if (text_in(*word, "check checks dq validate validation validations verify expectations reconciliation"))
            return true;
        if (streq(*word, "quality") && (word == words || streq(word[-1], "data"))) // and not that of the air
            return true;
    }
    return false;
}
