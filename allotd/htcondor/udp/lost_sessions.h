/*
 * lost_sessions.h - telling the sender of a datagram that its session is unknown here, as it is
 * after a switch from condor_collector. It would otherwise go on using it for a day.
 */
#ifndef ALLOT_ALLOTD_HTCONDOR_UDP_LOST_SESSIONS_H
#define ALLOT_ALLOTD_HTCONDOR_UDP_LOST_SESSIONS_H

#include "allotd/htcondor/common/htcondor.h"
#include "proto/cedar/datagram.h"

struct lost_sessions;

struct lost_sessions *lost_sessions_create(const struct htcondor *htcondor);
void lost_sessions_destroy(struct lost_sessions *lost);

/*
 * Sends DC_INVALIDATE_KEY, unless it lately has, or is busy. Anyone can write a return address, so
 * it goes only to the host `source`, or through our own broker.
 */
void lost_sessions_tell(struct lost_sessions *lost, const char *source,
                        const struct datagram_envelope *envelope);

#endif
