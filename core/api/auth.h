// Turns credentials into request headers, fetching and refreshing tokens as needed.
#pragma once

#include "net/http.h"
#include "settings/credentials.h"

// Borrows both arguments, and tells `http` every secret that it learns. Sends nothing until headers are first needed.
Authorizer *auth_new(Http *http, const Credentials *credentials);
void auth_free(Authorizer *authorizer);
