// Reduces the many spellings of a table or a path to one.
#pragma once

#include "scan/values/walk.h"

#define WILDCARDS HOLES "*?[{"
#define FILE_FORMATS "delta parquet csv json orc avro text xml excel binaryfile"

typedef struct {
    char *parts[3];   // from the last to the first, in lower case; NULL if absent or unknown
    int count;        // 3 if a hole may hide further parts
    const char *path; // of a table such as delta.`/mnt/orders`
} DottedName;

DottedName name_split(ScanWalk *walk, const char *text);
bool name_is_relative(const char *path);
// Whether it is the address of a page or an API that no notebook writes as a table or a path.
bool name_is_on_the_web(const char *url);
// Fills in the name, `partial` and a volume's qualifiers. False if not even the start of the path is known.
bool name_path(ScanWalk *walk, const char *path, Access *access);
