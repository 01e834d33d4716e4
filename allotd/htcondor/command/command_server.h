/* command_server.h - connections from HTCondor's programs: a handshake, and then commands. */
#ifndef ALLOT_ALLOTD_HTCONDOR_COMMAND_COMMAND_SERVER_H
#define ALLOT_ALLOTD_HTCONDOR_COMMAND_COMMAND_SERVER_H

#include "allotd/htcondor/command/command.h"

/* Takes over the table, and gives its rules to the server security of `htcondor`. */
struct command_server *command_server_create(struct htcondor *htcondor, command_table commands);
/* Closes every connection. */
void command_server_destroy(struct command_server *server);
void command_server_adopt(struct command_server *server, int fd, const struct peer *origin);
/* Fits `shed` in a struct service. Anonymous readers are strangers too. */
bool command_server_shed(struct command_server *server, size_t others);
/* After a reconfig: judges every peer again. */
void command_server_review(struct command_server *server);

#endif
