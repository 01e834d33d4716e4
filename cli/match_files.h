/* match_files.h - one cycle on files, for `allot match` and `allot why`. */
#ifndef ALLOT_CLI_MATCH_FILES_H
#define ALLOT_CLI_MATCH_FILES_H

#include "classad/adfile.h"
#include "cli/common/options.h"
#include "negotiator/cycle.h"

/* For `shared` in a struct options: -slots, -jobs, -userprio and -now. The ids clash with none. */
extern const struct option_spec match_file_options[];

struct idle_job {
    struct job_id id;
    const struct ad *ad;
};

/* Start from `{ 0 }`, and end with match_files_close() whatever happened. */
struct match_files {
    const char *config_path; /* the command sets this from its own -config */
    const char *slots_path;
    const char *jobs_path;
    const char *userprio_path;
    bool has_now;

    struct ad_store *store;
    struct config *config;
    struct policy *policy;
    struct slot_table *slots;
    size_t slot_count;
    VEC(struct idle_job) jobs; /* by id */
    struct accounts *accounts;

    struct request_table *requests;
    struct cycle_input input; /* the command may set `count_unused` and `stopwatch` */
    struct cycle_cache *cache;
    struct decision *decision;
};

/* Takes the option if it is one of `match_file_options`. */
bool match_files_option(struct match_files *files, int id, const struct options *options);
/* Wrong usage unless -slots and -jobs were both given. */
void match_files_require(const struct match_files *files, const struct options *options);

/* Reads the files. Ads that it must pass over are named in warnings. */
int match_files_load(struct match_files *files, struct allot_err *err);
/* Groups the jobs into requests and runs the cycle, which fills in the last four members. */
void match_files_run(struct match_files *files);
void match_files_close(struct match_files *files);

#endif
