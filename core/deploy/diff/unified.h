// The differences between two texts, as a unified diff.
#pragma once

// The hunks, with three lines of context and without the "---" and "+++" lines. Empty if the texts are equal.
char *unified_hunks(const char *before, const char *after);
