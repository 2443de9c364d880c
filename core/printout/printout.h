// A printout is what a task printed, cell by cell. It is the JSON that `logs --json` shows:
//
//   {cells: [{number, iteration, title, code, duration_ms, failed, error,
//             outputs: [{text} or {columns: [NAME], rows: [[VALUE]], truncated}]}],
//    note: why something is left out, missing: true if that is because it could not be had}
//
// All its texts are printable, and none is to be trusted. A task without cells, such as a script, has one unnumbered.
#pragma once

#include "base/json.h"

cJSON *printout_new(void);
// Adds an unnumbered cell, unless the text is NULL or empty.
void printout_add_text(cJSON *printout, const char *text);
// Adds a sentence to the note.
void printout_note(cJSON *printout, const char *format, ...) G_GNUC_PRINTF(2, 3);
// Notes that output could not be had.
void printout_note_missing(cJSON *printout, const char *reason);
// It takes the output.
void cell_add_output(cJSON *cell, cJSON *output);
// Adds text to a cell's outputs, as a terminal would have left it. It may be NULL.
void cell_add_text(cJSON *cell, const char *text);

// Replaces each of the secrets (char *).
void printout_hide(cJSON *printout, const GPtrArray *secrets);
// Leaves about `most` bytes of output, from the end. Every cell keeps its title, its time and the start of its code.
void printout_trim(cJSON *printout, gsize most);

// These take NULL too. The first cell that failed, or NULL.
const cJSON *printout_failed_cell(const cJSON *printout);
// Up to `most` cells (cJSON, borrowed) that took a second or more, slowest first; none unless several have a time.
GPtrArray *printout_slowest_cells(const cJSON *printout, guint most);
