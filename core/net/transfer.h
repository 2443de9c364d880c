// One attempt at a request, through libcurl.
#pragma once

#include "net/loop.h"
#include "net/reply.h"
#include "net/request.h"

#define REPLY_LIMIT (32 * MEGABYTE)

typedef struct {
    Loop *loop;
    CURL *easy;
    struct curl_slist *header_lines;
    curl_mime *form;
    FILE *download;
    GString *received;
    GHashTable *headers;
    Millis began, last_activity;
    curl_off_t moved; // bytes, both ways
    bool sent;        // any of the request may have reached the server
    bool done;
    CURLcode result;
    int write_errno;
    char detail[CURL_ERROR_SIZE];
} Transfer;

// The request's body must outlive the transfer.
Transfer *transfer_start(Loop *loop, const Request *request, const char *const *more_headers);
void transfer_free(Transfer *transfer);
// Marks the transfers that have finished as done.
void transfer_collect(Loop *loop);
// Moves what was received into `reply`. It fails with ERROR_UNREACHABLE where another attempt may do better.
bool transfer_take_reply(Transfer *transfer, Reply *reply, GError **error);
