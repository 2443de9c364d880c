// Which of the project's plain files a notebook uses, where it looks for modules, and whether it takes code from where
// no listing of the project would show a change.
#pragma once

#include "scan/values/value.h"

// For what is put on sys.path: a folder, or a list of folders. NULL is an unknown one.
void note_module_folder(ScanWalk *walk, ScanValue *folder);
// For the path of a file or folder that is read. It may have holes.
void note_file_read(ScanWalk *walk, const char *path);
// For a harmless magic such as "pip", with the rest of its line or cell.
void note_magic(ScanWalk *walk, const char *name, const char *text);
// For what is to be installed, such as a notebook's environment.
void note_installation(ScanWalk *walk, const char *text);
// Adds a group to Scan.files, unless it is there.
void note_files(ScanWalk *walk, const GPtrArray *group);
// The same for one file, as project_file() gives it.
void note_file(ScanWalk *walk, const char *file);
