/* address_files.h - the files by which HTCondor's daemons on one machine find each other. */
#ifndef ALLOT_ALLOTD_HTCONDOR_ADDRESS_FILES_H
#define ALLOT_ALLOTD_HTCONDOR_ADDRESS_FILES_H

#include "allotd/htcondor/common/htcondor.h"

/*
 * Our address behind condor_shared_port, which the caller frees. Until that daemon has said where
 * it is, it is made from the address that we have.
 */
char *address_behind_shared_port(const struct htcondor *htcondor);
/* Writes the file of the daemon that we stand in for. The master waits for a collector's. */
void address_file_write(const struct htcondor *htcondor);

#endif
