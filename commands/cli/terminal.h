// Results go to standard output; notes, errors and the passing status go to standard error.
#pragma once

#include "base/json.h"
#include "base/user.h"
#include "cli/streams.h"

typedef enum { STYLE_PLAIN, STYLE_GOOD, STYLE_BAD, STYLE_WARN, STYLE_DIM, STYLE_BOLD } Style;

// On a terminal the status is redrawn in place, and may have several lines; in a pipe it is a line now and then.
User *terminal_user(bool verbose);
void terminal_error(const char *message);
// Writes a line to standard error unchanged, for a CI runner to obey. Everywhere else, such lines are made harmless.
void terminal_ci_command(const char *line);
bool terminal_redraws(void);

// These never wait for the reader, and keep control characters from the terminal. Styles apply only on a terminal,
// without NO_COLOR.
void print(const char *format, ...) G_GNUC_PRINTF(1, 2);
void print_styled(Style style, const char *format, ...) G_GNUC_PRINTF(2, 3);
// These three are for bulk output. They wait for a reader who has fallen behind, until a signal comes.
void print_json(const cJSON *value);
// A piece of a JSON document, which does not end within a string.
void print_json_text(const char *text);
// Buffered, and unchanged unless standard output is a terminal. False once nothing more can be written.
bool print_data(const char *data, gsize length);
bool terminal_has_printed(void);
// Sends off what print_data() has buffered, without waiting. Fails if a write has failed so far.
bool terminal_flush(GError **error);
// The columns that a text takes up.
int terminal_width_of(const char *text);
