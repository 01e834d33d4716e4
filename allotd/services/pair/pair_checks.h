/*
 * pair_checks.h - what an operator should know before it matters: whether each of etcd's members is
 * well, and whether the standby sees the leader's spool. Both are checked on a thread of their own.
 */
#ifndef ALLOT_ALLOTD_SERVICES_PAIR_PAIR_CHECKS_H
#define ALLOT_ALLOTD_SERVICES_PAIR_PAIR_CHECKS_H

#include "allotd/server/lead_term.h"

/* Publishes an ad for each member. */
struct pair_checks *pair_checks_create(struct server *server);
void pair_checks_destroy(struct pair_checks *checks);

/* As a term begins, leaves the mark in the spool that the standby looks for. */
void pair_checks_mark_spool(const struct pair_checks *checks);

/* As of the last check. The warning is borrowed, and empty unless the spool is unshared. */
const char *pair_checks_spool_warning(const struct pair_checks *checks);
size_t pair_checks_healthy_members(const struct pair_checks *checks);

#endif
