/*
 * own_certificates.h - for a site that has given allotd none: a CA in STATE_DIR, so that whoever
 * can read that directory can use `allot`.
 */
#ifndef ALLOT_ALLOTD_SERVER_OWN_CERTIFICATES_H
#define ALLOT_ALLOTD_SERVER_OWN_CERTIFICATES_H

#include "config/config.h"

/* Whether every certificate that this config trusts is one of these. */
bool own_certificates_are_used(const struct config *config);
/* Makes them, if they are used and not there yet. */
int own_certificates_make(const struct config *config, struct allot_err *err);

#endif
