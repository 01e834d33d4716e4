/*
 * shepherd.h - a small process between the agent and each program that it runs.
 *
 * It adopts the program's orphans, so none can hide by forking. It does the measuring, so the agent
 * never waits for /proc or a disk. And when the agent's end of their socket closes, even by
 * kill -9, or when an agent that hangs lets the deadline pass, it kills them all.
 */
#ifndef ALLOT_NODE_LINUX_SHEPHERD_H
#define ALLOT_NODE_LINUX_SHEPHERD_H

#include "node/linux/launch.h"
#include "node/linux/meter.h"

enum shepherd_news {
    NEWS_STARTED,
    NEWS_USAGE,
    /* One of these comes last, when no process is left. */
    NEWS_ENDED,
    NEWS_NOT_STARTED,
    NEWS_LOST, /* but here some may be: the shepherd itself was killed */
};

struct shepherd_report {
    enum shepherd_news news;
    struct meter_reading usage;
    int wait_status;
    bool was_stopped; /* it did not end by itself */
    bool is_overdue;  /* it was stopped at the deadline */
    struct launch_failure failure;
};

struct shepherd_task {
    struct launch launch;
    int stdout_fd;      /* for a launch with no `stdout_path` */
    const char *folder; /* is measured, and locked while the shepherd lives; may be NULL */
    double memory_limit_mb;
    int measuring_interval_s; /* 0 for never */
    double deadline;          /* by clock_steady(); 0 for none */
    /*
     * Hears of NEWS_ENDED before the agent does, and also if there is no agent any more. It runs in
     * the shepherd, on the agent's memory as it was at the start, and with none of its descriptors.
     */
    void (*ended)(void *context, const struct shepherd_report *report);
    void *context;
};

/* Returns the socket, or -1. The caller must reap the child. */
int shepherd_start(const struct shepherd_task *task, struct allot_err *err);
/* False if nothing has come. */
bool shepherd_receive(int shepherd, struct shepherd_report *report);

/* To the program alone, as in HTCondor. When it ends, what it started is killed. */
void shepherd_signal(int shepherd, int number);
void shepherd_bind(int shepherd, const char *cpu_list);
void shepherd_set_deadline(int shepherd, double deadline);

/* Waits, at most until the deadline, for an earlier agent's shepherd to be done with this folder.
 */
void shepherd_await(const char *folder, double deadline);

#endif
