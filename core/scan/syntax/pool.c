#include "scan/syntax/pool.h"

#include <string.h>

#define BLOCK_SIZE 2048

void *pool_take(Pool *pool, gsize size)
{
    size += -size % sizeof(guint64);
    if (size > pool->left) {
        if (!pool->blocks)
            pool->blocks = g_ptr_array_new_with_free_func(g_free);
        pool->left = MAX(size, BLOCK_SIZE);
        pool->next = g_malloc0(pool->left);
        g_ptr_array_add(pool->blocks, pool->next);
    }
    pool->left -= size;
    pool->next += size;
    return pool->next - size;
}

char *pool_text(Pool *pool, const char *text, gsize length)
{
    return memcpy(pool_take(pool, length + 1), text, length);
}

void pool_adopt(Pool *pool, Pool *other)
{
    if (other->blocks)
        g_ptr_array_extend_and_steal(pool->blocks, g_steal_pointer(&other->blocks));
}

void pool_clear(Pool *pool)
{
    g_clear_pointer(&pool->blocks, g_ptr_array_unref);
}
