// How the library reaches whoever is using it, since it never prints.
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum { TONE_TRACE, TONE_NOTE, TONE_WARNING } Tone;

// Any of the functions may be NULL; `ask` is NULL where nobody can answer.
typedef struct User User;
struct User {
    void (*tell)(User *user, Tone tone, const char *text);
    // A passing status, such as "Uploading 120/300", that replaces the last one. NULL clears it.
    void (*status)(User *user, const char *text);
    // The line typed in reply, or NULL if there was none.
    char *(*ask)(User *user, const char *question);
};

void user_tell(User *user, Tone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
void user_status(User *user, const char *format, ...) G_GNUC_PRINTF(2, 3);
void user_clear_status(User *user);
// Asks a yes-or-no question. An empty reply means `by_default`; so does having nobody to ask.
bool user_confirms(User *user, const char *question, bool by_default);
