/* frame.h - what each page of the dashboard has around its content. */
#ifndef ALLOT_ALLOTD_HTTP_FRAME_H
#define ALLOT_ALLOTD_HTTP_FRAME_H

#include "allotd/http/site.h"

#define NOT_KNOWN_YET "not known yet"

/* Links are relative, so that a proxy may serve the pages under any path. */
struct site_section {
    const char *link;
    const char *title;
    listing *list;
    const char *filter_hint;
};

/* The pool's own page for NULL. */
const struct site_section *frame_section(listing *list);

/* The head, the title, the links and the Why box. Forms belong between this and the content. */
void frame_begin(struct buf *out, const char *title, bool refreshes);
/* The page's time, and the notices on the whole pool. A refresh replaces all from here on. */
void frame_begin_content(struct buf *out, const struct site *site);
/* Answers the request, and frees `out`. */
void frame_end(struct buf *out, struct http_request *request, int status);

void frame_notice(struct buf *out, const char *text);

#endif
