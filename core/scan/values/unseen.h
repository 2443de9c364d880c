// Finds out whether a notebook takes code from where no listing of the folder would show a change to it.
#pragma once

#include "scan/values/value.h"

// For what is put on sys.path: a folder, or a list of folders. NULL is an unknown one.
void note_module_folder(ScanWalk *walk, ScanValue *folder);
// For the path of a file that is read. It may have holes.
void note_file_read(ScanWalk *walk, const char *path);
