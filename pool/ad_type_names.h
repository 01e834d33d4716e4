/* ad_type_names.h - the values of MyType that the code knows. They ignore case. */
#ifndef ALLOT_POOL_AD_TYPE_NAMES_H
#define ALLOT_POOL_AD_TYPE_NAMES_H

#define ADTYPE_SLOT "Machine"
#define ADTYPE_STARTD "StartD" /* a startd's ad about itself */
#define ADTYPE_SCHEDD "Scheduler"
#define ADTYPE_SUBMITTER "Submitter"
#define ADTYPE_MASTER "DaemonMaster"
#define ADTYPE_NEGOTIATOR "Negotiator"
#define ADTYPE_ACCOUNTING "Accounting"
#define ADTYPE_COLLECTOR "Collector"
#define ADTYPE_GRID "Grid"
#define ADTYPE_LICENSE "License"
#define ADTYPE_STORAGE "Storage"
#define ADTYPE_HAD "HAD"
#define ADTYPE_ETCD_MEMBER "EtcdMember"
#define ADTYPE_HELD_ROOM "HeldRoom"
#define ADTYPE_JOB "Job"
#define ADTYPE_QUERY "Query"

/* Only in queries. */
#define ADTYPE_ANY "Any"
#define ADTYPE_SLOT_PRIVATE "MachinePrivate" /* a slot's claim ids, with its name and address */

#endif
