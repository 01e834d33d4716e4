#include "collector/ad_types.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "classad/print.h"
#include "pool/attr_names.h"

enum {
    QUALIFIERS_MAX = 3
};

struct ad_type {
    const char *name;
    enum permission permission;
    const char *named_by; /* in preference to Name */
    bool has_slot_id;     /* which counts in an ad that has no Name */
    const char *qualifiers[QUALIFIERS_MAX + 1];
};

static const struct ad_type types[] = {
    { ADTYPE_SLOT, PERMIT_ADVERTISE_STARTD, .has_slot_id = true },
    { ADTYPE_STARTD, PERMIT_ADVERTISE_STARTD, .has_slot_id = true },
    { ADTYPE_SCHEDD, PERMIT_ADVERTISE_SCHEDD, .qualifiers = { ATTR_SCHEDD_NAME } },
    { ADTYPE_SUBMITTER, PERMIT_ADVERTISE_SCHEDD, .qualifiers = { ATTR_SCHEDD_NAME } },
    { ADTYPE_MASTER, .permission = PERMIT_ADVERTISE_MASTER },
    { ADTYPE_NEGOTIATOR, .permission = PERMIT_NEGOTIATOR },
    { ADTYPE_ACCOUNTING, PERMIT_NEGOTIATOR, .qualifiers = { ATTR_NEGOTIATOR_NAME } },
    { ADTYPE_GRID, PERMIT_DAEMON, .named_by = ATTR_HASH_NAME,
      .qualifiers = { ATTR_OWNER, ATTR_SCHEDD_NAME, ATTR_GRIDMANAGER_SELECTION_VALUE } },
    { NULL, .permission = PERMIT_DAEMON }, /* any other */
};

static const struct ad_type *type_named(const char *name)
{
    const struct ad_type *type = types;

    while (type->name != NULL && (name == NULL || strcasecmp(type->name, name) != 0))
        type++;
    return type;
}

bool type_is_slot(const char *type)
{
    return strcasecmp(type, ADTYPE_SLOT) == 0;
}

enum permission type_permission(const char *type)
{
    return type_named(type)->permission;
}

/* `type` may be NULL. */
static const char *naming_attribute(const struct ad_type *type, const struct ad *ad)
{
    const char *const naming[] = { type != NULL ? type->named_by : NULL, ATTR_NAME, ATTR_HASH_NAME,
                                   ATTR_MACHINE };

    for (size_t i = 0; i < ARRAY_SIZE(naming); i++) {
        if (naming[i] != NULL && ad_text(ad, naming[i])[0] != '\0')
            return naming[i];
    }
    return NULL;
}

const char *name_of_ad(const struct ad *ad)
{
    const char *naming = naming_attribute(NULL, ad);

    return naming != NULL ? ad_string(ad, naming) : NULL;
}

static bool has_slot_id_in_key(const struct ad_type *type, const struct ad *ad)
{
    return type->has_slot_id && ad_text(ad, ATTR_NAME)[0] == '\0' && ad_has(ad, ATTR_SLOT_ID);
}

void key_add_part(struct buf *key, const char *part)
{
    size_t len = strlen(part);

    value_print(key, value_int((int64_t)len), SYNTAX_NEW);
    buf_putc(key, ' ');
    buf_add(key, part, len);
}

char *key_of_ad(const char *type_name, const struct ad *ad)
{
    const struct ad_type *type = type_named(type_name);
    struct buf key = { 0 };

    key_add_part(&key, type_name);
    text_lower(key.data);
    key_add_part(&key, ad_text(ad, naming_attribute(type, ad)));
    for (const char *const *qualifier = type->qualifiers; *qualifier != NULL; qualifier++)
        key_add_part(&key, ad_text(ad, *qualifier));
    if (has_slot_id_in_key(type, ad))
        buf_printf(&key, ":%" PRId64, ad_int(ad, ATTR_SLOT_ID, 0));
    return buf_take(&key);
}

bool key_resembles(const char *type_name, const struct ad *which, const struct ad *ad)
{
    const struct ad_type *type = type_named(type_name);

    for (const char *const *qualifier = type->qualifiers; *qualifier != NULL; qualifier++) {
        const char *wanted = ad_string(which, *qualifier);

        if (wanted != NULL && strcasecmp(wanted, ad_text(ad, *qualifier)) != 0)
            return false;
    }
    return !has_slot_id_in_key(type, which) ||
           ad_int(which, ATTR_SLOT_ID, 0) == ad_int(ad, ATTR_SLOT_ID, -1);
}

void key_copy(const char *type_name, const struct ad *ad, struct ad_builder *to)
{
    const struct ad_type *type = type_named(type_name);
    const char *naming = naming_attribute(type, ad);

    ad_set_string(to, naming, ad_text(ad, naming));
    if (has_slot_id_in_key(type, ad))
        ad_set_int(to, ATTR_SLOT_ID, ad_int(ad, ATTR_SLOT_ID, 0));
    for (const char *const *qualifier = type->qualifiers; *qualifier != NULL; qualifier++) {
        if (ad_string(ad, *qualifier) != NULL)
            ad_set_string(to, *qualifier, ad_text(ad, *qualifier));
    }
}
