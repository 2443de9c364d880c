// Tells a good reply from a bad one, and reads the many shapes that an error comes in.
#pragma once

#include "net/request.h"

// Fills in reply->json. It fails with ERROR_UNREACHABLE where another attempt may do better.
bool reply_judge(Reply *reply, bool raw, GError **error);
void reply_clear(Reply *reply);
