# What the two-groups scenarios share. Each group is pledged half the pool, and both take surplus.
# sc always has 1-core jobs. mc has none for a day, then 8-core jobs for two, over and over.
SIM_POLICIES = ../policies/none.conf ../policies/eight-core.conf ../policies/defrag.conf \
               ../policies/surplus-switch.conf ../policies/reserve.conf
SIM_DURATION = 13d
SIM_WARMUP = 1d
include : timing.inc
SIM_NODE_TYPES = wn

GROUP_NAMES = sc mc
GROUP_QUOTA_DYNAMIC_sc = 0.5
GROUP_QUOTA_DYNAMIC_mc = 0.5
GROUP_ACCEPT_SURPLUS = true
# A drain waits for jobs to end.
MaxJobRetirementTime = 30 * 86400

# Run times are log-normal, with a mean of 6 h and a sigma of 0.8. The pool does not know them.
SIM_WORKLOADS = sc mc
SIM_JOBS_sc_GROUP = sc
SIM_JOBS_mc_GROUP = mc
SIM_JOBS_mc_CPUS = 8
SIM_JOBS_mc_FROM = 24h
SIM_JOBS_mc_ON = 48h
SIM_JOBS_mc_OFF = 24h
