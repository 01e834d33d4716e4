/* The knobs that decide whose turn it is: priorities, groups, pledges and concurrency limits. */
#include "base/alloc.h"
#include "config/knob.h"

static const struct knob knobs[] = {
    { .name = KNOB_DEFAULT_PRIO_FACTOR,
      .type = KNOB_TYPE_REAL,
      .initial = "1000",
      .min = 1,
      .max = 1e30,
      .help = "The priority factor of a new submitter. A submitter's share is inversely "
              "proportional to its real priority times its factor. The factor is stored when the "
              "name is first seen, so a change affects only new names." },
    { .name = KNOB_NICE_USER_PRIO_FACTOR,
      .type = KNOB_TYPE_REAL,
      .initial = "10000000000",
      .min = 1,
      .max = 1e30,
      .help = "The priority factor of a new submitter whose name starts with nice-user." },
    { .name = KNOB_REMOTE_PRIO_FACTOR,
      .type = KNOB_TYPE_REAL,
      .initial = "10000000",
      .min = 1,
      .max = 1e30,
      .help = "The priority factor of a new submitter from outside ACCOUNTANT_LOCAL_DOMAIN." },
    { .name = KNOB_ACCOUNTANT_LOCAL_DOMAIN,
      .type = KNOB_TYPE_STRING,
      .help = "The domain of local submitters. If it is unset, everyone is local." },
    { .name = KNOB_NEGOTIATOR_IGNORE_USER_PRIORITIES,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "If true, priorities only order the submitters, and each takes all that it can "
              "before the next begins." },
    { .name = KNOB_USE_GLOBAL_JOB_PRIOS,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "If true, a submitter's jobs go by JobPrio across all its queues. Otherwise one "
              "queue is served after the other." },
    { .name = KNOB_NEGOTIATOR_DISCOUNT_SUSPENDED_RESOURCES,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "If true, a slot whose job is suspended does not count as usage." },
    { .name = KNOB_NEGOTIATOR_JOB_CONSTRAINT,
      .type = KNOB_TYPE_EXPR,
      .help = "Jobs for which this is not true are not matched, and are no group's demand." },
    { .name = KNOB_NEGOTIATOR_SUBMITTER_CONSTRAINT,
      .type = KNOB_TYPE_EXPR,
      .help = "Likewise for a schedd's Submitter ad. For a submitter of the built-in queue the "
              "expression sees only Name." },

    { .name = KNOB_GROUP_NAMES,
      .type = KNOB_TYPE_LIST,
      .help = "The accounting groups, with dots for nesting, at most 32 deep. A repeated name, or "
              "one whose parent is not listed, is dropped with a warning." },
    { .name = KNOB_GROUP_QUOTA_MAX_ALLOCATION_ROUNDS,
      .type = KNOB_TYPE_INT,
      .initial = "3",
      .min = 1,
      .max = 2147483647,
      .help = "How often in a cycle quotas are allocated, each time passing on what groups could "
              "not use. If the site sets this, what is unused after the last round stays idle. "
              "Otherwise it goes to any group that may take surplus." },
    { .name = KNOB_GROUP_QUOTA_ROUND_ROBIN_RATE,
      .type = KNOB_TYPE_REAL,
      .initial = "1e100",
      .min = 1,
      .max = 1e308,
      .help = "Under the flat sort, the weight that the group furthest from its allocation gains "
              "before the others have a turn. They gain in proportion." },
    { .name = "GROUP_QUOTA_DYNAMIC_<group>",
      .type = KNOB_TYPE_REAL,
      .min = 0,
      .max = 1,
      .help = "The group's quota as a fraction of what static quotas leave of its parent's. "
              "Fractions that add up to more than 1 are scaled down." },
    { .name = "GROUP_QUOTA_<group>",
      .type = KNOB_TYPE_REAL,
      .min = 0,
      .max = 2147483647,
      .help = "The group's quota in slot weight, subgroups included. It wins over a dynamic "
              "quota." },
    { .name = KNOB_GROUP_ACCEPT_SURPLUS,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "The default for GROUP_ACCEPT_SURPLUS_<group>." },
    { .name = "GROUP_ACCEPT_SURPLUS_<group>",
      .type = KNOB_TYPE_BOOL,
      .help = "Whether the group may pass its quota when others leave theirs unused. If not, the "
              "quota caps the whole subtree. Subgroups do not inherit it." },
    { .name = KNOB_GROUP_AUTOREGROUP,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "The default for GROUP_AUTOREGROUP_<group>." },
    { .name = "GROUP_AUTOREGROUP_<group>",
      .type = KNOB_TYPE_BOOL,
      .help = "Whether the group's submitters also compete for what the groups leave, by their own "
              "priorities and bound by no quota." },
    { .name = "GROUP_PRIO_FACTOR_<group>",
      .type = KNOB_TYPE_REAL,
      .min = 0,
      .max = 1e30,
      .help = "The priority factor of the group's new submitters. 0 means none." },
    { .name = KNOB_GROUP_SORT_EXPR,
      .type = KNOB_TYPE_EXPR,
      .initial = "ifThenElse(AccountingGroup=?=\"<none>\",3.4e+38,"
                 "ifThenElse(GroupQuota>0,GroupResourcesInUse/GroupQuota,3.3e+38))",
      .help = "Groups with a lower value are served first, and those with no number last. It sees "
              "AccountingGroup, GroupQuota, GroupResourcesInUse and GroupResourcesAllocated." },
    { .name = KNOB_GROUP_SORT_METHOD,
      .type = KNOB_TYPE_CHOICE,
      .initial = "auto",
      .choices = "auto tree flat",
      .help = "With tree, GROUP_SORT_EXPR orders siblings by the totals of their subtrees, anew "
              "after each match. With flat, it orders all groups in one list by their own figures, "
              "once a round, which favours a group that is split into many subgroups. With auto, "
              "the sort is flat only if the site sets GROUP_SORT_EXPR." },
    { .name = KNOB_NEGOTIATOR_ALLOW_QUOTA_OVERSUBSCRIPTION,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "If false, static quotas that add up to more than their parent's shrink in "
              "proportion." },
    { .name = KNOB_NEGOTIATOR_STRICT_ENFORCE_QUOTA,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "If true, no match takes a subtree past the quota of a group that refuses surplus, "
              "even for a subgroup that is below its own." },
    { .name = KNOB_NEGOTIATOR_USE_WEIGHTED_DEMAND,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help = "If false, a group's demand is the number of its jobs and not their weight." },
    { .name = KNOB_SCHEDD_SLOT_WEIGHT,
      .type = KNOB_TYPE_EXPR,
      .help = "The weight of an idle job, from its own attributes. If it is unset, SLOT_WEIGHT is "
              "applied to the job's requests." },
    { .name = KNOB_PLEDGE_WINDOW,
      .type = KNOB_TYPE_SECONDS,
      .initial = "0",
      .min = 0,
      .max = 315360000,
      .help = "If not 0, a group that had work and fell short of its quota is repaid out of its "
              "siblings' quotas, even if it refuses surplus. A debt fades with this time "
              "constant, and is repaid ten times as fast." },
    { .name = KNOB_PLEDGE_REPAYMENT_BOUND,
      .type = KNOB_TYPE_REAL,
      .initial = "0.25",
      .min = 0,
      .max = 1,
      .help = "The largest fraction by which repayment raises or lowers a quota among siblings." },

    { .name = KNOB_CONCURRENCY_LIMIT_DEFAULT,
      .type = KNOB_TYPE_REAL,
      .initial = "2308032",
      .min = 0,
      .max = 1e308,
      .help = "The cap of a concurrency limit that has no other." },
    { .name = "CONCURRENCY_LIMIT_DEFAULT_<set>",
      .type = KNOB_TYPE_REAL,
      .min = 0,
      .max = 1e308,
      .help = "The cap of each concurrency limit named set.anything that has none of its own." },
    /* Text, since sites also give such names to macros that are no caps. */
    { .name = "<name>_LIMIT",
      .type = KNOB_TYPE_STRING,
      .help = "The cap of a concurrency limit: the most that the weights which running jobs give "
              "that name in ConcurrencyLimits may add up to. A value that is no number is ignored "
              "with a warning." },
};

const struct knob_section knobs_negotiator = { "Shares, groups and limits", knobs,
                                               ARRAY_SIZE(knobs) };
