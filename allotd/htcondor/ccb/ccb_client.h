/* ccb_client.h - having a daemon that is behind a broker, ours or another, dial allotd. */
#ifndef ALLOT_ALLOTD_HTCONDOR_CCB_CCB_CLIENT_H
#define ALLOT_ALLOTD_HTCONDOR_CCB_CCB_CLIENT_H

#include "allotd/htcondor/command/command.h"

struct ccb_client *ccb_client_create(struct htcondor *htcondor);
/* After all that dials. */
void ccb_client_destroy(struct ccb_client *client);
/* For a struct routing. Borrowed. */
const struct ccb_caller *ccb_client_caller(const struct ccb_client *client);
void ccb_client_register(command_table *table);

#endif
