#include "pool/device.h"

#include "base/buf.h"

strvec device_ids_online(const struct ad *slot, const struct resource *resource)
{
    strvec assigned = text_split(ad_text(slot, resource->assigned.text), LIST_SEPARATORS);
    strvec ids = { 0 };

    vec_foreach (id, &assigned) {
        if (!list_has_word(ad_string(slot, resource->offline.text), *id))
            vec_push(&ids, xstrdup(*id));
    }
    strvec_free(&assigned);
    return ids;
}

char *device_attribute(const char *resource, struct span id)
{
    struct buf name = { 0 };

    buf_printf(&name, "%s_", resource);
    for (size_t i = 0; i < id.len; i++) {
        char lower = ascii_lower(id.data[i]);

        if (ascii_digit(lower) || (lower >= 'a' && lower <= 'z'))
            buf_putc(&name, id.data[i]);
        else if (name.data[name.len - 1] != '_')
            buf_putc(&name, '_');
    }
    return buf_take(&name);
}

const struct term *device_properties(const struct ad *slot, const char *attribute)
{
    static const struct term none = { .kind = TERM_LITERAL, .height = 1 };
    struct ad_attr attr;

    return ad_find(slot, ad_key(attribute), &attr) && attr.expr != NULL ? expr_term(attr.expr)
                                                                        : &none;
}

const struct term *device_property(const struct term *properties, struct ad_key name)
{
    for (size_t i = 0; properties->kind == TERM_RECORD && i < properties->count; i++) {
        if (ad_key_equals(properties->operands[i].name->key, name))
            return properties->operands[i].operands;
    }
    return NULL;
}

const char *device_property_text(const struct term *properties, const char *name)
{
    const struct term *term = device_property(properties, ad_key(name));

    return term != NULL && term->kind == TERM_LITERAL && term->literal.type == VALUE_STRING
               ? term->literal.string
               : NULL;
}

bool device_suits(struct evaluator *ev, const struct resource *resource,
                  const struct term *properties, const struct ad_view *slot,
                  const struct ad_view *job)
{
    struct ad_attr require;

    if (!ad_find(job->ad, resource->require, &require))
        return true;
    if (require.is_constant)
        return require.constant.type == VALUE_UNDEFINED || value_is_true(require.constant);
    return value_is_true(eval_in_record(ev, expr_term(require.expr), properties, slot, job));
}
