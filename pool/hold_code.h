/* hold_code.h - why a job is held: HTCondor's values of HoldReasonCode. */
#ifndef ALLOT_POOL_HOLD_CODE_H
#define ALLOT_POOL_HOLD_CODE_H

enum hold_code {
    HOLD_BY_USER = 1,
    HOLD_BY_JOB_POLICY = 3,
    HOLD_CANNOT_START = 6,
    HOLD_OUTPUT_FAILED = 12,
    HOLD_INPUT_FAILED = 13,
    HOLD_AT_SUBMIT = 15,
    HOLD_BY_SYSTEM_POLICY = 26,
    HOLD_OVER_REQUEST = 34,
    HOLD_JOB_DURATION = 46,
    HOLD_EXECUTE_DURATION = 47,
};

/* The HoldReasonSubCode of HOLD_OVER_REQUEST. */
enum {
    HOLD_SUBCODE_MEMORY = 102,
    HOLD_SUBCODE_DISK = 104,
};

#endif
