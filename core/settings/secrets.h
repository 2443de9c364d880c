// Keeps secrets out of what is shown or recorded.
#pragma once

#include "base/json.h"

// What stands in place of a secret.
#define SECRET_HIDDEN "[redacted]"
// Why a value of --each or for_each is refused.
#define SECRET_IN_STEP_ID \
    "a value looks like a secret, and would be shown and recorded in its step's id. Pass names for which the " \
    "notebook looks up the secrets, as with dbutils.secrets.get. If it is no secret, use another key."

// Whether a setting or parameter of this name, such as "db_password", is taken to hold a secret.
bool secret_is_named(const char *key);
// Whether text as it was typed in the settings uses a variable that is named like a secret, such as ${DB_PASSWORD}.
bool secret_is_in_variable(const char *typed);
// Whether a text is a placeholder that is named like a secret, such as "<db-password>".
bool secret_is_placeholder(const char *text);
// Whether a value holds the password of a URL or a connection string.
bool secret_is_within(const char *value);
// Adds a copy, unless it is there, NULL, or too short to be told from ordinary words.
void secrets_add(GPtrArray *secrets, const char *secret);
// Adds the passwords of the URLs and connection strings in a value.
void secrets_add_passwords_within(GPtrArray *secrets, const char *value);
// Adds the secrets among the parameters: an object of strings, a list as the Jobs API has them, or NULL.
void secrets_add_parameters(GPtrArray *secrets, const cJSON *parameters);
// The same for all the parameters of a run and its tasks, as the API shows it.
void secrets_add_of_run(GPtrArray *secrets, const cJSON *run);

// The length of the longest of the secrets that the text starts with, or 0.
gsize secrets_length_at(const GPtrArray *secrets, const char *text);
// A copy of any text with SECRET_HIDDEN for each of the secrets; NULL for NULL.
char *secrets_hide_known(const GPtrArray *secrets, const char *text);
// The same for the value of a setting, in which the password of a URL or a connection string is hidden too.
char *secrets_hide(const GPtrArray *secrets, const char *value);
// The same for a line that may have been shortened in the middle of a secret. It ends where such a part begins.
char *secrets_cut_off(const GPtrArray *secrets, const char *line);
// As secrets_hide(), for the value of a parameter, all of which is hidden if its key is named like a secret.
char *secrets_hide_parameter(const GPtrArray *secrets, const char *key, const char *value);
// Whether that would hide any of the value, which must then not be recorded.
bool secrets_is_secret_parameter(const GPtrArray *secrets, const char *key, const char *value);

// A short secret can be guessed from a digest. So the digest of values that hold one is "WHOLE/PUBLIC", where PUBLIC is
// that of the values with their secrets hidden, and only that part leaves this machine.
char *secrets_digest(const cJSON *json, char *(*digest)(const cJSON *json));
// The same, of the JSON as it is printed.
char *secrets_digest_json(const cJSON *json);
// PUBLIC, or all of a digest that covers no secret.
const char *secrets_public_digest(const char *digest);
