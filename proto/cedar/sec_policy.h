/* sec_policy.h - what the SEC_<LEVEL>_* knobs ask of a connection. */
#ifndef ALLOT_PROTO_CEDAR_SEC_POLICY_H
#define ALLOT_PROTO_CEDAR_SEC_POLICY_H

#include "config/config.h"
#include "proto/cedar/auth_method.h"

enum sec_req {
    SEC_NEVER,
    SEC_OPTIONAL,
    SEC_PREFERRED,
    SEC_REQUIRED,
};

/* "NEVER", and so on. */
const char *sec_req_name(enum sec_req req);

struct sec_policy {
    enum sec_req authentication;
    struct method_list methods; /* none, if authentication is NEVER */
    bool needs_handshake;       /* encryption, integrity or negotiation is REQUIRED */
    bool is_host_based;         /* the site says outright that an address may be proof enough */
    bool allows_blowfish;       /* which datagrams need */
    int64_t session_s;          /* the longest that a session lasts */
};

/* `level` is a permission's name, CLIENT or DEFAULT; `config` is the view of `subsystem`. */
int sec_policy_read(const struct config *config, const char *subsystem, const char *level,
                    struct sec_policy *policy, struct allot_err *err);

/* Appends "file:line: KNOB: text", unless that is there already. */
void sec_warn(strvec *warnings, const struct config *config, const char *knob, const char *format,
              ...) PRINTF_LIKE(4, 5);

#endif
