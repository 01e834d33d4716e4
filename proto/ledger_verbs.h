/* ledger_verbs.h - the requests about priorities and usage. */
#ifndef ALLOT_PROTO_LEDGER_VERBS_H
#define ALLOT_PROTO_LEDGER_VERBS_H

/* Answers with an Accounting ad for each group and each submitter. */
#define VERB_LEDGER_ACCOUNTS "ledger-accounts"
/* Fields: Change, and Name and Value as it needs them. Replies once the change is on disk. */
#define VERB_LEDGER_CHANGE "ledger-change"
/* The body is an Accountantnew.log. Replies once its accounts are on disk. */
#define VERB_LEDGER_IMPORT "ledger-import"
/* The reply's body is an Accountantnew.log. */
#define VERB_LEDGER_EXPORT "ledger-export"
/* Fields, all optional: Since, Until, Steps. Answers with the ads of history_to_ads(). */
#define VERB_LEDGER_HISTORY "ledger-history"

#endif
