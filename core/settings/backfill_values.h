// The values of a backfill, as --each gives them.
#pragma once

#include <glib.h>
#include <stdbool.h>

// More would make too many steps even of one notebook.
#define MOST_BACKFILL_VALUES 10000

typedef struct {
    char *key;         // NULL if there is no backfill
    char *typed;       // how the values were given: "1..12"
    GPtrArray *values; // char *
} Backfill;

// From the value of --each: KEY=a,b,c, KEY=1..12, KEY=2027-01-01..2027-01-31 or KEY=@FILE.
bool backfill_parse(const char *text, Backfill *backfill, GError **error);
void backfill_clear(Backfill *backfill);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Backfill, backfill_clear)
