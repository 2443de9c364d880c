// A workspace exports 60 objects a second, so reading a large folder takes long. But the deploy's manifest can show
// that a file of this checkout is what the workspace holds, and then that is read instead. It is only an economy, so
// nothing here fails.
#pragma once

#include "api/workspace.h"

typedef struct LocalCopies LocalCopies;

// `top` is the deployed folder. It asks for nothing yet.
LocalCopies *local_copies_new(Api *api, const Settings *settings, const char *top);
void local_copies_free(LocalCopies *copies);
// The content of an object of that folder. NULL unless it is untouched since a deploy of the very bytes that this
// checkout would upload. It may wait for the manifest.
GBytes *local_copies_read(LocalCopies *copies, const Object *object);
