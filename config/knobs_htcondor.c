#include "base/alloc.h"
#include "config/knob.h"

static const struct knob knobs[] = {
    { .name = KNOB_HTCONDOR_PROTOCOL,
      .type = KNOB_TYPE_BOOL,
      .initial = "false",
      .help = "Whether allotd also speaks HTCondor's protocol on its port, and so takes the place "
              "of condor_collector, condor_negotiator and condor_defrag." },
    { .name = KNOB_HTCONDOR_ENFORCE_MATCHES,
      .type = KNOB_TYPE_BOOL,
      .initial = "true",
      .help =
          "Keep unchanged schedds to what cycles decide. Each match carries a fence that limits "
          "the jobs started on its leftovers, and a startd is told to end those claims with "
          "their jobs that are due to others. When false, a schedd fills a partitionable slot "
          "from one match and reuses claims for CLAIM_WORKLIFE, past quotas and held room." },
    { .name = KNOB_REMOVE_SIGNIFICANT_ATTRIBUTES,
      .type = KNOB_TYPE_LIST,
      .initial = "CpusUsage,DiskUsage,GPUsUsage,MemoryUsage,ResidentSetSize",
      .help = "Attributes by which schedds are not asked to tell jobs apart, though a slot or a "
              "rank reads them. Those then find them undefined." },
    { .name = KNOB_REMOVE_SIGNIFICANT_ATTRIBUTES_REGEX,
      .type = KNOB_TYPE_REGEX,
      .initial = "^Slot[0-9]*_",
      .help = "The same for each attribute that this matches, in any case." },
    { .name = KNOB_HTCONDOR_FETCH_INTERVAL,
      .type = KNOB_TYPE_SECONDS,
      .initial = "20",
      .min = 0,
      .max = 86400,
      .help = "The shortest time for which a schedd is left alone after it has listed its idle "
              "jobs. Meanwhile, cycles match the jobs that it listed." },
    { .name = KNOB_HTCONDOR_SHADOW_POOL,
      .type = KNOB_TYPE_STRING,
      .help = "The collector of a live HTCondor pool, as HOST[:PORT]. If it is set, allotd reads "
              "that pool's slots, idle jobs and priorities, runs its cycles on them and changes "
              "nothing there. HTCONDOR_PROTOCOL must be false." },
    { .name = KNOB_HTCONDOR_SHADOW_INTERVAL,
      .type = KNOB_TYPE_SECONDS,
      .initial = "300",
      .min = 1,
      .max = 86400,
      .help = "The time from the end of one reading of that pool to the next." },
    { .name = KNOB_NEGOTIATOR_TIMEOUT,
      .type = KNOB_TYPE_SECONDS,
      .initial = "30",
      .min = 1,
      .max = 86400,
      .help = "How long one of HTCondor's programs may take over a handshake or an answer." },
    { .name = KNOB_NEGOTIATOR_MATCH_EXPRS,
      .type = KNOB_TYPE_LIST,
      .help = "Names of knobs whose values go to a schedd with each match, as the slot's "
              "attributes NegotiatorMatchExprNAME." },
    { .name = KNOB_TCP_FORWARDING_HOST,
      .type = KNOB_TYPE_STRING,
      .help = "The host by which HTCondor's programs reach allotd, if it is not among the "
              "addresses that NETWORK_INTERFACE names." },
    { .name = KNOB_CONDOR_VIEW_HOST,
      .type = KNOB_TYPE_LIST,
      .help = "Collectors, HTCondor's or Allot's, to which ads are forwarded. Each must accept a "
              "token of ours for ADVERTISE_STARTD and the like." },
    { .name = KNOB_CONDOR_VIEW_CLASSAD_TYPES,
      .type = KNOB_TYPE_LIST,
      .initial = "Machine, Submitter",
      .help = "The types of ad that are forwarded." },
};

const struct knob_section knobs_htcondor = { "HTCondor pools", knobs, ARRAY_SIZE(knobs) };
