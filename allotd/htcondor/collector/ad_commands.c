#include "allotd/htcondor/collector/ad_commands.h"

#include "collector/ad_types.h"

/* clang-format off */
#define COMMANDS(update, query, invalidate) \
    { update, query, invalidate }, { #update, #query, #invalidate }

static const struct ad_commands {
    const char *type;
    int numbers[AD_OPERATION_COUNT];
    const char *names[AD_OPERATION_COUNT];
} by_type[] = {
    { ADTYPE_SLOT,       COMMANDS(UPDATE_STARTD_AD, QUERY_STARTD_ADS, INVALIDATE_STARTD_ADS) },
    { ADTYPE_SUBMITTER,  COMMANDS(UPDATE_SUBMITTOR_AD, QUERY_SUBMITTOR_ADS, INVALIDATE_SUBMITTOR_ADS) },
    { ADTYPE_SCHEDD,     COMMANDS(UPDATE_SCHEDD_AD, QUERY_SCHEDD_ADS, INVALIDATE_SCHEDD_ADS) },
    { ADTYPE_MASTER,     COMMANDS(UPDATE_MASTER_AD, QUERY_MASTER_ADS, INVALIDATE_MASTER_ADS) },
    { ADTYPE_NEGOTIATOR, COMMANDS(UPDATE_NEGOTIATOR_AD, QUERY_NEGOTIATOR_ADS, INVALIDATE_NEGOTIATOR_ADS) },
    { ADTYPE_ACCOUNTING, COMMANDS(UPDATE_ACCOUNTING_AD, QUERY_ACCOUNTING_ADS, INVALIDATE_ACCOUNTING_ADS) },
    { ADTYPE_COLLECTOR,  COMMANDS(UPDATE_COLLECTOR_AD, QUERY_COLLECTOR_ADS, INVALIDATE_COLLECTOR_ADS) },
    { ADTYPE_GRID,       COMMANDS(UPDATE_GRID_AD, QUERY_GRID_ADS, INVALIDATE_GRID_ADS) },
    { ADTYPE_LICENSE,    COMMANDS(UPDATE_LICENSE_AD, QUERY_LICENSE_ADS, INVALIDATE_LICENSE_ADS) },
    { ADTYPE_STORAGE,    COMMANDS(UPDATE_STORAGE_AD, QUERY_STORAGE_ADS, INVALIDATE_STORAGE_ADS) },
    { NULL,              COMMANDS(UPDATE_AD_GENERIC, QUERY_GENERIC_ADS, INVALIDATE_ADS_GENERIC) },
};

/* allotd sends these for a pair of managers, and takes none. */
static const struct ad_commands of_had =
    { ADTYPE_HAD,        COMMANDS(UPDATE_HAD_AD, QUERY_HAD_ADS, INVALIDATE_HAD_ADS) };
/* clang-format on */

static struct command_rule rule_of(const struct ad_commands *row, enum ad_operation operation)
{
    return (struct command_rule){
        .number = row->numbers[operation],
        .name = row->names[operation],
        .needs = operation == AD_QUERY ? PERMIT_READ : type_permission(row->type),
    };
}

struct command_rule ad_command_rule(enum ad_operation operation, const char *type)
{
    const struct ad_commands *row = by_type;

    if (strcasecmp(type, ADTYPE_HAD) == 0)
        return rule_of(&of_had, operation);
    /* A startd's ad about itself comes with the commands for slots. */
    if (strcasecmp(type, ADTYPE_STARTD) == 0)
        type = ADTYPE_SLOT;
    while (row->type != NULL && strcasecmp(row->type, type) != 0)
        row++;
    return rule_of(row, operation);
}

void ad_commands_add(command_table *table, enum ad_operation operation, command_handler *handle)
{
    for (const struct ad_commands *row = by_type; row < by_type + ARRAY_SIZE(by_type); row++)
        vec_push(table,
                 (struct command_entry){ rule_of(row, operation), handle, .type = row->type });
}
