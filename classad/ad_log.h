/* ad_log.h - HTCondor's log of changes to a table of ads, in which its daemons keep their state. */
#ifndef ALLOT_CLASSAD_AD_LOG_H
#define ALLOT_CLASSAD_AD_LOG_H

#include "base/err.h"
#include "base/text.h"

/* Each line is one of these, then an ad's key, an attribute and a value, as far as needed. */
enum ad_log_operation {
    AD_LOG_NEW_AD = 101,
    AD_LOG_DESTROY_AD,
    AD_LOG_SET_ATTRIBUTE,
    AD_LOG_DELETE_ATTRIBUTE,
    AD_LOG_BEGIN_TRANSACTION,
    AD_LOG_END_TRANSACTION,
    AD_LOG_SEQUENCE_NUMBER,
};

/* One of the first four operations. All is borrowed for the call. */
struct ad_log_change {
    enum ad_log_operation operation;
    const char *key;
    const char *attribute; /* NULL unless one is set or deleted */
    const char *value;     /* the expression that it is set to, in old syntax */
};

typedef int ad_log_receiver(void *context, const struct ad_log_change *change,
                            struct allot_err *err);

/* Passes over a last transaction that has no end. An error names `origin` and the line. */
int ad_log_replay(struct span text, const char *origin, ad_log_receiver *receive, void *context,
                  struct allot_err *err);

#endif
