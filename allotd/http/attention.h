/* attention.h - the head of the dashboard: unused cores, and the groups and nodes in trouble. */
#ifndef ALLOT_ALLOTD_HTTP_ATTENTION_H
#define ALLOT_ALLOTD_HTTP_ATTENTION_H

#include "allotd/http/site.h"

void attention_write(struct buf *out, const struct site *site);

#endif
