// record/io/links.h: giving a path that a program typed the form in which the kernel names open files.
//
// The recorder looks later than the program did, so it follows only links that are older than the recording.
#pragma once

typedef struct ws_links ws_links;

ws_links *ws_links_new(void);
void ws_links_free(ws_links *links);

/** Look at each link again when it is next needed. */
void ws_links_refresh(ws_links *links);

/**
 * The absolute @typed without "." and "..", and with the links among its folders followed, unless @links is
 * NULL. Its last component stays, as it does for unlink() and lstat().
 */
char *ws_links_resolve(ws_links *links, const char *typed);
