/* ad_queries.h - the collector's queries, each answered only as fast as it is read. */
#ifndef ALLOT_ALLOTD_HTCONDOR_COLLECTOR_AD_QUERIES_H
#define ALLOT_ALLOTD_HTCONDOR_COLLECTOR_AD_QUERIES_H

#include "allotd/htcondor/command/command.h"

void ad_queries_register(command_table *table);

/* The ad with its private attributes but its claim ids. The caller releases both of these. */
const struct ad *stored_with_secrets(const struct stored_ad *stored);
const struct ad *stored_claims(const struct stored_ad *stored);

#endif
