#include "collector/ad_types.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "pool/attr_names.h"

enum {
    QUALIFIERS_MAX = 3
};

struct ad_type {
    const char *name;
    const char *named_by; /* in preference to Name */
    bool has_slot_id;     /* which counts in an ad that has no Name */
    const char *qualifiers[QUALIFIERS_MAX + 1];
};

static const struct ad_type types[] = {
    { "Machine", .has_slot_id = true },
    { "StartD", .has_slot_id = true },
    { "Scheduler", .qualifiers = { ATTR_SCHEDD_NAME } },
    { "Submitter", .qualifiers = { ATTR_SCHEDD_NAME } },
    { "Accounting", .qualifiers = { ATTR_NEGOTIATOR_NAME } },
    { "Grid", .named_by = ATTR_HASH_NAME,
      .qualifiers = { ATTR_OWNER, ATTR_SCHEDD_NAME, ATTR_GRIDMANAGER_SELECTION_VALUE } },
    { .name = NULL }, /* any other */
};

static const struct ad_type *type_named(const char *name)
{
    const struct ad_type *type = types;

    while (type->name != NULL && strcasecmp(type->name, name) != 0)
        type++;
    return type;
}

bool type_is_slot(const char *type)
{
    return strcasecmp(type, "Machine") == 0;
}

/* `type` may be NULL. */
static const char *naming_attribute(const struct ad_type *type, const struct ad *ad)
{
    const char *const naming[] = { type != NULL ? type->named_by : NULL, ATTR_NAME, ATTR_HASH_NAME,
                                   "Machine" };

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

/* The length keeps one ad's parts from spelling another's key. */
static void add_part(struct buf *key, const char *part)
{
    buf_printf(key, "%zu %s", strlen(part), part);
}

char *key_of_ad(const char *type_name, const struct ad *ad)
{
    const struct ad_type *type = type_named(type_name);
    struct buf key = { 0 };

    add_part(&key, type_name);
    text_lower(key.data);
    add_part(&key, ad_text(ad, naming_attribute(type, ad)));
    for (const char *const *qualifier = type->qualifiers; *qualifier != NULL; qualifier++)
        add_part(&key, ad_text(ad, *qualifier));
    if (type->has_slot_id && ad_text(ad, ATTR_NAME)[0] == '\0' && ad_has(ad, ATTR_SLOT_ID))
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
    return !type->has_slot_id || ad_text(which, ATTR_NAME)[0] != '\0' ||
           !ad_has(which, ATTR_SLOT_ID) ||
           ad_int(which, ATTR_SLOT_ID, 0) == ad_int(ad, ATTR_SLOT_ID, -1);
}

void key_restore(const char *type_name, const struct ad *ad, struct ad_builder *copy)
{
    const struct ad_type *type = type_named(type_name);
    const char *naming = naming_attribute(type, ad);

    ad_set_string(copy, naming, ad_text(ad, naming));
    for (const char *const *qualifier = type->qualifiers; *qualifier != NULL; qualifier++) {
        if (ad_string(ad, *qualifier) != NULL)
            ad_set_string(copy, *qualifier, ad_text(ad, *qualifier));
    }
}
