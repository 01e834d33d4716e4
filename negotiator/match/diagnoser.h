/*
 * diagnoser.h - why no idle slot matches a job, from whether slots would take it if they were free.
 *
 * It changes nothing but its examiner, so that several can work side by side (diagnosis_threads.h).
 */
#ifndef ALLOT_NEGOTIATOR_MATCH_DIAGNOSER_H
#define ALLOT_NEGOTIATOR_MATCH_DIAGNOSER_H

#include "negotiator/match/examiner.h"

/* In one cycle. Past it, jobs are told only that the slots which would take them are busy. */
enum {
    FRAGMENT_LOOKS_MAX = 10000000
};

/* The free cores of a partitionable slot. */
struct fragment {
    slot_id slot;
    enum claim_protocol protocol; /* 0 once it is known to refuse any job */
    double cores;
    uint64_t filter_bit;
    uint64_t consumption_bit;
    size_t alike_after; /* how many of the next have the same two bits */
};

/* What was found for an autocluster. */
struct known_diagnosis {
    struct diagnosis diagnosis;
    unsigned reads;  /* the enum term_reads bits that it depends on */
    bool is_lasting; /* a memo may keep it */
    uint64_t cycle;
    uint64_t changes;
};

/* Start from its `examiner`, and zeros. */
struct diagnoser {
    struct examiner *examiner;
    struct numbering numbers;
    VEC(struct known_diagnosis) known;

    /* For this cycle, after so many changes to slots. */
    uint64_t cycle;
    uint64_t changes;
    VEC(struct fragment) fragments;
    double fragment_cores;
    bool fragments_are_filtered;
    bool fragments_are_untidy;
    int64_t looks_left;
};

void diagnoser_free(struct diagnoser *diagnoser);
size_t diagnoser_bytes(const struct diagnoser *diagnoser);

/* Before either of the next two. `changes` must differ whenever a slot does. */
void diagnoser_follow(struct diagnoser *diagnoser, uint64_t changes);

/* For the examiner's job, of which it also gives the RequestCpus. */
struct known_diagnosis diagnoser_diagnose(struct diagnoser *diagnoser, unsigned protocols,
                                          double *cores);

/* What stands in for the examiner. */
struct acceptance_source {
    enum acceptance (*of)(void *context, slot_id slot);
    void *context;
};

/* Counts again the free cores of a job that some slot would accept. False if that may not last. */
bool diagnoser_recount(struct diagnoser *diagnoser, unsigned protocols, double cores,
                       struct acceptance_source source, struct diagnosis *diagnosis);

static inline uint64_t fragment_bit(slot_id slot)
{
    return (uint64_t)1 << slot % 64;
}

#endif
