/*
 * scratch.h - the folders in which jobs run. Each claim has one in the node's, which the agent
 * owns:
 *
 *     EXECUTE/NODE/CLAIM/scratch/   the job's own
 *                        stdout, stderr, job.ad, machine.ad
 *                        end        once the job has ended, what is to be reported
 */
#ifndef ALLOT_NODE_LINUX_SCRATCH_H
#define ALLOT_NODE_LINUX_SCRATCH_H

#include "config/config.h"
#include "node/linux/job_account.h"

/* The variable that tells a job its folder, and by which its processes are known. */
#define SCRATCH_VARIABLE "_CONDOR_SCRATCH_DIR"

/* Makes the node's folder, where the account can reach it. The caller frees the absolute path. */
char *scratch_open_base(const struct config *config, const char *node, struct local_account account,
                        struct allot_err *err);

/* Makes a claim's folder, with empty files for the job's two streams. */
int scratch_create(const char *claim_dir, struct local_account account, struct allot_err *err);
/*
 * A slot's next job has the same account, while this one's output is still to be sent. So the agent
 * enters such an account with one more group, to which scratch_close() leaves the claim's folder.
 */
void scratch_make_exclusive(struct local_account *account);
void scratch_close(const char *claim_dir);
/* Leaves `*account` alone unless the folder was made for an exclusive one. */
void scratch_find_account(const char *claim_dir, struct local_account *account);
/* In a child process, since it can take long. */
void scratch_remove(const char *claim_dir);
/* Kills whatever was started in this folder or below it. Returns how many processes that was. */
size_t scratch_kill_strays(const char *dir);

double scratch_used_kb(const char *dir);
double scratch_free_kb(const char *dir);

#endif
