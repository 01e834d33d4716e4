#include "node/slot_layout.h"

#include <math.h>

/* So that 29% of 100 is 29. */
static const double ROUNDING_SLACK = 1e-9;

static bool read_number(struct span text, double *number)
{
    char *copy = span_dup(span_trim(text));
    bool valid = text_to_real(copy, number) && *number >= 0;

    free(copy);
    return valid;
}

/* Cuts `text` in two around the first `mark`, if it has one. */
static bool split_at(struct span text, char mark, struct span *before, struct span *after)
{
    const char *found = memchr(text.data, mark, text.len);

    if (found == NULL)
        return false;
    *before = span_trim((struct span){ text.data, (size_t)(found - text.data) });
    *after = span_trim(span_after(text, (size_t)(found - text.data) + 1));
    return true;
}

static bool read_share(struct span text, struct resource_share *share)
{
    struct span top;
    struct span bottom;
    double divisor = 100;

    *share = (struct resource_share){ .kind = SHARE_AUTO };
    if (span_equals_folded(text, "auto") || span_equals_folded(text, "automatic"))
        return true;
    share->kind = SHARE_FRACTION;
    if (split_at(text, '/', &top, &bottom)) {
        if (!read_number(bottom, &divisor) || divisor == 0)
            return false;
    } else if (!split_at(text, '%', &top, &bottom) || bottom.len > 0) {
        share->kind = SHARE_AMOUNT;
        return read_number(text, &share->value);
    }
    if (!read_number(top, &share->value))
        return false;
    share->value /= divisor;
    return share->value <= 1;
}

enum {
    NO_SUCH_RESOURCE = -1,
    SWAP = -2, /* accepted, and not divided */
};

/* As in HTCondor, the first letter is enough for a standard resource. */
static int resource_named(const struct resource_list *resources, struct span name)
{
    for (size_t i = 0; i < resources->count; i++) {
        if (span_equals_folded(name, resources->items[i].name.text))
            return (int)i;
    }
    switch (name.len > 0 ? ascii_lower(name.data[0]) : '\0') {
    case 'c':
        return RESOURCE_CPUS;
    case 'm':
    case 'r':
        return RESOURCE_MEMORY;
    case 'd':
        return RESOURCE_DISK;
    case 's':
    case 'v':
        return SWAP;
    default:
        return NO_SUCH_RESOURCE;
    }
}

/* As span_next_word() for commas and line ends, but not inside a condition's brackets or quotes. */
static bool next_item(struct span *rest, struct span *item)
{
    bool is_quoted = false;
    int depth = 0;
    size_t len = 0;

    if (rest->len == 0)
        return false;
    for (; len < rest->len && rest->data[len] != '\n'; len++) {
        char c = rest->data[len];

        is_quoted ^= c == '"';
        if (!is_quoted && c == ',' && depth <= 0)
            break;
        if (!is_quoted)
            depth += (c == '(' || c == '{') - (c == ')' || c == '}');
    }
    *item = (struct span){ rest->data, len };
    *rest = span_after(*rest, len + (len < rest->len));
    return true;
}

int layout_parse_shares(const char *text, const struct resource_list *resources,
                        struct resource_share shares[RESOURCES_MAX], struct allot_err *err)
{
    bool named[RESOURCES_MAX] = { false };
    struct resource_share others = { .kind = SHARE_AUTO };
    struct span item;

    for (struct span rest = span_of(text); next_item(&rest, &item);) {
        struct span name;
        struct span value = span_trim(item);
        struct span condition = { 0 };
        struct resource_share share;
        bool has_name = split_at(item, '=', &name, &value);
        int resource;

        if (!has_name && value.len == 0)
            continue;
        if (has_name)
            split_at(value, ':', &value, &condition);
        if (!read_share(value, &share) || (!has_name && share.kind == SHARE_AMOUNT))
            return err_set(err, "\"%.*s\" is not a share such as cpus=2, memory=25%%, 1/4 or auto",
                           SPAN_ARGS(span_trim(item)));
        if (!has_name) {
            others = share;
            continue;
        }
        resource = resource_named(resources, name);
        if (resource == NO_SUCH_RESOURCE)
            return err_set(err, "\"%.*s\" is not cpus, memory, disk or a MACHINE_RESOURCE_<name>",
                           SPAN_ARGS(name));
        if (condition.len > 0 && resource < STANDARD_RESOURCES)
            return err_set(err, "only a custom resource takes a condition, and not \"%.*s\"",
                           SPAN_ARGS(name));
        share.condition = condition;
        if (resource != SWAP) {
            shares[resource] = share;
            named[resource] = true;
        }
    }
    for (size_t i = 0; i < resources->count; i++) {
        if (!named[i])
            shares[i] = others;
    }
    return 0;
}

static double stated_amount(struct resource_share share, size_t resource, double total)
{
    double amount = share.value;

    if (share.kind == SHARE_FRACTION)
        amount = floor(share.value * total + ROUNDING_SLACK);
    return resource == RESOURCE_CPUS ? fmax(amount, 1) : amount;
}

/* Returns what is left of the resource, which is negative if the slots need more than there is. */
static double divide_resource(const struct slot_type *slot_types, size_t type_count,
                              size_t resource, double total, struct amounts *slots)
{
    double left = total;
    double automatic = 0;
    double even;

    for (const struct slot_type *slot_type = slot_types; slot_type < slot_types + type_count;
         slot_type++) {
        if (slot_type->shares[resource].kind == SHARE_AUTO)
            automatic += (double)slot_type->count;
        else
            left -= (double)slot_type->count *
                    stated_amount(slot_type->shares[resource], resource, total);
    }
    even = automatic > 0 ? floor(left / automatic) : 0;
    for (const struct slot_type *slot_type = slot_types; slot_type < slot_types + type_count;
         slot_type++) {
        for (size_t i = 0; i < slot_type->count; i++, slots++) {
            if (slot_type->shares[resource].kind != SHARE_AUTO) {
                slots->of[resource] = stated_amount(slot_type->shares[resource], resource, total);
                continue;
            }
            /* A slot is no use without the standard three; two GPUs go to the first two slots. */
            if (resource < STANDARD_RESOURCES)
                slots->of[resource] = fmax(even, 1);
            else
                slots->of[resource] = fmax(fmin(ceil(left / automatic--), left), 0);
            left -= slots->of[resource];
        }
    }
    return left;
}

int layout_divide(const struct slot_type *slot_types, size_t type_count,
                  const struct resource_list *resources, const struct amounts *machine,
                  struct amounts *slots, struct allot_err *err)
{
    for (size_t i = 0; i < resources->count; i++) {
        double left = divide_resource(slot_types, type_count, i, machine->of[i], slots);

        if (left < 0)
            return err_set(err,
                           "the slots need %.15g %s and the machine has %.15g: "
                           "see NUM_SLOTS, NUM_SLOTS_TYPE_<n> and SLOT_TYPE_<n>",
                           machine->of[i] - left, resources->items[i].name.text, machine->of[i]);
    }
    return 0;
}
