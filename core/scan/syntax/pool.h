// Memory for the many small things that all die at once, such as a syntax tree.
#pragma once

#include <glib.h>

typedef struct {
    GPtrArray *blocks;
    char *next;
    gsize left;
} Pool;

// Zeroed. A Pool starts as {0}.
void *pool_take(Pool *pool, gsize size);
char *pool_text(Pool *pool, const char *text, gsize length);
// Makes what was taken from `other` last as long as `pool`, which must have been used.
void pool_adopt(Pool *pool, Pool *other);
void pool_clear(Pool *pool);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Pool, pool_clear)
