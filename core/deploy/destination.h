// Where a deploy's files go, and whose they are.
#pragma once

#include <stdbool.h>

typedef struct {
    const char *root;
    const char *project, *environment; // a deploy borrows these
    bool is_bundle;                    // or a job file; unlike a folder of notebooks, it may have hidden files
} Destination;
