/* eval.c - walks a term: scopes, references and the operators that may skip an operand. */
#include "classad/eval.h"

#include "classad/builtin.h"
#include "classad/evaluator.h"
#include "classad/operators.h"
#include "classad/parser.h"
#include "classad/regex.h"
#include "classad/representation.h"

struct evaluator *evaluator_create(void)
{
    return xcalloc(1, sizeof(struct evaluator));
}

struct evaluator *evaluator_create_like(const struct evaluator *ev)
{
    struct evaluator *like = evaluator_create();

    like->now = ev->now;
    return like;
}

void evaluator_clear(struct evaluator *ev)
{
    arena_free(&ev->arena);
    vec_free(&ev->functions);
    regex_cache_destroy(ev->regexes);
}

void evaluator_destroy(struct evaluator *ev)
{
    if (ev != NULL)
        evaluator_clear(ev);
    free(ev);
}

void evaluator_set_time(struct evaluator *ev, int64_t now)
{
    ev->now = value_int(now);
}

void evaluator_set_seed(struct evaluator *ev, uint64_t seed)
{
    ev->rng.state = seed;
}

void evaluator_limit_steps(struct evaluator *ev, size_t steps)
{
    ev->steps_withheld = EVAL_STEPS_MAX - (int64_t)steps;
}

void evaluator_define(struct evaluator *ev, const char *name, eval_function *function,
                      void *context)
{
    struct host_function defined = { name, function, context };

    vec_foreach (known, &ev->functions) {
        if (strcasecmp(known->name, name) == 0) {
            *known = defined;
            return;
        }
    }
    vec_push(&ev->functions, defined);
}

void evaluator_watch(struct evaluator *ev, eval_watcher *watcher, void *context)
{
    ev->watcher = watcher;
    ev->watcher_context = context;
    ev->my.watched = ev->target.watched = watcher != NULL ? ev : NULL;
    ev->reads = 0;
}

unsigned evaluator_reads(const struct evaluator *ev)
{
    return ev->reads;
}

void evaluator_add_reads(struct evaluator *ev, unsigned reads)
{
    ev->reads |= reads;
}

struct value evaluator_string(struct evaluator *ev, struct span text)
{
    if (!evaluator_spend(ev, text.len / BYTES_PER_STEP))
        return value_error();
    return (struct value){ .type = VALUE_STRING,
                           .len = (uint32_t)text.len,
                           .string = arena_strndup(&ev->arena, text.data, text.len) };
}

static struct value list_value(struct evaluator *ev, struct list list)
{
    return (struct value){ .type = VALUE_LIST,
                           .list = arena_copy(&ev->arena, &list, sizeof(list)) };
}

struct value evaluator_list(struct evaluator *ev, size_t count, struct term **items)
{
    *items = arena_alloc(&ev->arena, count, sizeof(**items));
    evaluator_spend(ev, count);
    return list_value(ev, (struct list){ *items, count, NULL });
}

static struct value record_value(const struct scope *scope)
{
    return scope != NULL ? (struct value){ .type = VALUE_RECORD, .record = scope }
                         : value_undefined();
}

struct value evaluate_nested(struct evaluator *ev, const struct term *term,
                             const struct scope *scope)
{
    struct value value;

    ev->depth += term->height;
    if (ev->depth > EVAL_DEPTH_MAX) /* which is also how a cycle of references ends */
        ev->steps_left = -1;
    value = evaluate(ev, term, scope);
    ev->depth -= term->height;
    return value;
}

struct value list_item(struct evaluator *ev, const struct list *list, size_t index)
{
    return evaluate_nested(ev, &list->items[index], list->scope);
}

static inline bool view_defines(const struct scope *scope, struct ad_key key,
                                struct definition *found)
{
    const struct expr *expr;
    ad_cell cell;

    if (scope->watched != NULL)
        scope->watched->watcher(scope->watched->watcher_context, scope->given, key);
    *found = (struct definition){ .scope = scope };
    for (size_t i = 0; i < scope->view.count; i++) {
        if (scope->view.bindings[i].key.hash == key.hash &&
            ad_key_equals(scope->view.bindings[i].key, key)) {
            found->value = scope->view.bindings[i].value;
            if (found->value.type == VALUE_LIST)
                found->term = found->value.bound_list;
            return true;
        }
    }
    cell = ad_cell_of(scope->view.ad, key);
    if (cell == 0)
        return false;
    expr = cell_expr(cell);
    if (expr == NULL)
        found->value = cell_value(cell);
    else if (expr->root.kind == TERM_LITERAL)
        found->value = expr->root.literal;
    else
        found->term = &expr->root;
    return true;
}

bool scope_defines(const struct scope *scope, struct ad_key key, struct definition *found)
{
    if (scope->record == NULL)
        return view_defines(scope, key, found);
    for (size_t i = 0; i < scope->record->count; i++) {
        const struct term *field = &scope->record->operands[i];

        if (ad_key_equals(field->name->key, key)) {
            *found = (struct definition){ .term = field->operands, .scope = scope };
            return true;
        }
    }
    return false;
}

static const struct scope *outermost(const struct scope *scope)
{
    while (scope->parent != NULL)
        scope = scope->parent;
    return scope;
}

/* In a match, HTCondor's root is the match itself, which has none of either ad's attributes. */
static const struct scope *root_of(const struct scope *scope)
{
    return scope->other == NULL ? outermost(scope) : NULL;
}

static struct value special_value(struct evaluator *ev, enum special_name name,
                                  const struct scope *scope)
{
    switch (name) {
    case NAME_SELF:
        return record_value(scope);
    case NAME_TARGET:
        return record_value(scope->other);
    case NAME_PARENT:
        return record_value(scope->parent);
    case NAME_ROOT:
        return record_value(root_of(scope));
    default:
        ev->reads |= READS_CLOCK;
        return ev->now;
    }
}

/* Looks for the term's name in `scope`, which may be NULL, and then outwards. */
static bool look_outwards(struct evaluator *ev, const struct term *term, const struct scope *scope,
                          struct definition *found)
{
    for (; scope != NULL; scope = scope->parent) {
        if (scope->record != NULL)
            evaluator_spend(ev, scope->record->count / 8);
        if (scope_defines(scope, term->name->key, found))
            return true;
        if (term->op != NAME_ORDINARY) {
            *found = (struct definition){ .value = special_value(ev, term->op, scope) };
            return true;
        }
    }
    return false;
}

bool reference_definition(struct evaluator *ev, const struct term *reference,
                          const struct scope *scope, struct definition *found)
{
    struct value base;

    switch (reference->kind) {
    case TERM_ATTRIBUTE:
    case TERM_SCOPE:
        /* Only at the top does a plain name fall through to the other side. */
        return look_outwards(ev, reference, scope, found) ||
               ((scope->record == NULL || scope->sees_other) &&
                look_outwards(ev, reference, scope->other, found));
    case TERM_MY:
        return look_outwards(ev, reference, scope, found);
    case TERM_TARGET:
        return look_outwards(ev, reference, scope->other, found);
    case TERM_ABSOLUTE:
        return look_outwards(ev, reference, root_of(scope), found);
    case TERM_SELECT:
        base = evaluate(ev, reference->operands, scope);
        return base.type == VALUE_RECORD && look_outwards(ev, reference, base.record, found);
    default:
        return false;
    }
}

static inline struct value value_of(struct evaluator *ev, const struct definition *found)
{
    return found->term != NULL ? evaluate_nested(ev, found->term, found->scope) : found->value;
}

/* What matchmaking does all day, cut short: an ordinary name, seen from MY or TARGET. */
static struct value evaluate_reference(struct evaluator *ev, const struct term *term,
                                       const struct scope *scope)
{
    struct definition found;

    if (scope->record != NULL || term->op != NAME_ORDINARY)
        return reference_definition(ev, term, scope, &found) ? value_of(ev, &found)
                                                             : value_undefined();
    if ((term->kind != TERM_TARGET && view_defines(scope, term->name->key, &found)) ||
        (term->kind != TERM_MY && scope->other != NULL &&
         view_defines(scope->other, term->name->key, &found)))
        return value_of(ev, &found);
    return value_undefined();
}

/* `base.name`. On a list, it selects from each item. */
static struct value select_from(struct evaluator *ev, struct value base, const struct term *term)
{
    struct definition found;
    struct value selected;
    struct term *items;

    if (base.type == VALUE_RECORD)
        return look_outwards(ev, term, base.record, &found) ? value_of(ev, &found)
                                                            : value_undefined();
    if (base.type != VALUE_LIST)
        return base.type == VALUE_UNDEFINED ? base : value_error();
    if (++ev->depth > EVAL_DEPTH_MAX) /* a list may hold itself */
        ev->steps_left = -1;
    selected = evaluator_list(ev, base.list->count, &items);
    for (size_t i = 0; i < base.list->count && ev->steps_left >= 0; i++)
        items[i].literal = select_from(ev, list_item(ev, base.list, i), term);
    ev->depth--;
    return selected;
}

static struct value evaluate_subscript(struct evaluator *ev, const struct term *term,
                                       const struct scope *scope)
{
    struct value base = evaluate(ev, &term->operands[0], scope);
    struct value index = evaluate(ev, &term->operands[1], scope);
    struct definition found;

    if (base.type == VALUE_RECORD && index.type == VALUE_STRING)
        return scope_defines(base.record, ad_key(index.string), &found) ? value_of(ev, &found)
                                                                        : value_undefined();
    if (base.type == VALUE_LIST && index.type == VALUE_INT) {
        uint32_t position = (uint32_t)index.integer; /* HTCondor reads only 32 bits of it */

        return position < base.list->count ? list_item(ev, base.list, position) : value_error();
    }
    return strict_failure(base, index);
}

/* && and ||, from the left: the first operand that is `decisive`, or no truth value, ends it. */
static struct value evaluate_chain(struct evaluator *ev, const struct term *term,
                                   const struct scope *scope, bool decisive)
{
    struct value outcome = value_bool(!decisive);

    for (size_t i = 0; i < term->count; i++) {
        struct value operand = evaluate(ev, &term->operands[i], scope);
        bool truth;

        if (operand.type == VALUE_UNDEFINED)
            outcome = operand;
        else if (!value_to_bool(operand, &truth))
            return value_error();
        else if (truth == decisive)
            return value_bool(decisive);
    }
    return outcome;
}

struct value evaluate_choice(struct evaluator *ev, const struct term *term,
                             const struct scope *scope)
{
    struct value condition = evaluate(ev, &term->operands[0], scope);
    bool truth;

    if (!value_to_bool(condition, &truth))
        return condition.type == VALUE_UNDEFINED ? condition : value_error();
    return evaluate(ev, &term->operands[truth ? 1 : 2], scope);
}

struct value evaluate_inside(struct evaluator *ev, const struct definition *expression,
                             struct value ad)
{
    struct scope *context;

    if (ad.type != VALUE_RECORD)
        return ad.type == VALUE_UNDEFINED ? ad : value_error();
    if (expression->term == NULL)
        return expression->value;
    context = arena_copy(&ev->arena, ad.record, sizeof(*context));
    context->sees_other = true;
    return evaluate_nested(ev, expression->term, context);
}

static struct value evaluate_binary(struct evaluator *ev, const struct term *term,
                                    const struct scope *scope)
{
    struct value left = evaluate(ev, &term->operands[0], scope);
    struct value right = evaluate(ev, &term->operands[1],
                                  ev->straying_call == term->operands ? ev->strayed_to : scope);

    if (left.type == VALUE_STRING)
        ev->steps_left -= left.len / BYTES_PER_STEP;
    return operate(term->op, left, right);
}

/* The kinds of term that matchmaking seldom meets, kept out of evaluate()'s stack frame. */
__attribute__((noinline)) static struct value
evaluate_structure(struct evaluator *ev, const struct term *term, const struct scope *scope)
{
    struct scope nested = { .record = term, .parent = scope, .other = scope->other };
    struct definition found;
    struct value value;

    switch (term->kind) {
    case TERM_SELECT:
        return select_from(ev, evaluate(ev, term->operands, scope), term);
    case TERM_SUBSCRIPT:
        return evaluate_subscript(ev, term, scope);
    case TERM_UNARY:
        return operate_unary(term->op, evaluate(ev, term->operands, scope));
    case TERM_DEFAULT:
        value = evaluate(ev, &term->operands[0], scope);
        return value.type != VALUE_UNDEFINED ? value : evaluate(ev, &term->operands[1], scope);
    case TERM_LIST:
        return list_value(ev, (struct list){ term->operands, term->count, scope });
    case TERM_RECORD:
        return record_value(arena_copy(&ev->arena, &nested, sizeof(nested)));
    default:
        return reference_definition(ev, term, scope, &found) ? value_of(ev, &found)
                                                             : value_undefined();
    }
}

struct value evaluate(struct evaluator *ev, const struct term *term, const struct scope *scope)
{
    if (--ev->steps_left < 0)
        return value_error();
    switch (term->kind) {
    case TERM_LITERAL:
        return term->literal;
    case TERM_ATTRIBUTE:
    case TERM_MY:
    case TERM_TARGET:
        return evaluate_reference(ev, term, scope);
    case TERM_PARENTHESES:
        return evaluate(ev, term->operands, scope);
    case TERM_BINARY:
        return evaluate_binary(ev, term, scope);
    case TERM_AND:
        return evaluate_chain(ev, term, scope, false);
    case TERM_OR:
        return evaluate_chain(ev, term, scope, true);
    case TERM_CONDITIONAL:
        return evaluate_choice(ev, term, scope);
    case TERM_CALL:
        return builtin_call(ev, term, scope);
    default:
        return evaluate_structure(ev, term, scope);
    }
}

static void begin(struct evaluator *ev, const struct ad_view *my, const struct ad_view *target)
{
    bool has_target = target != NULL && (target->ad != NULL || target->count > 0);

    if (ev->arena.total > 0)
        arena_reset(&ev->arena);
    ev->steps_left = EVAL_STEPS_MAX - ev->steps_withheld;
    ev->straying_call = NULL;
    ev->my.view = my != NULL ? *my : (struct ad_view){ 0 };
    ev->my.given = my;
    ev->target.given = target;
    ev->my.other = has_target ? &ev->target : NULL;
    if (has_target) {
        ev->target.view = *target;
        ev->target.other = &ev->my;
    }
}

static struct value outcome(const struct evaluator *ev, struct value value)
{
    return ev->steps_left >= 0 ? value : value_error();
}

static struct eval_account *account_of(const struct evaluator *ev)
{
    if (ev->my.view.account != NULL)
        return ev->my.view.account;
    return ev->my.other != NULL && ev->target.view.account != NULL ? ev->target.view.account
                                                                   : ev->account;
}

void evaluator_charge_to(struct evaluator *ev, struct eval_account *account)
{
    ev->account = account;
}

static struct value evaluate_whole(struct evaluator *ev, const struct term *term,
                                   const struct scope *scope)
{
    struct eval_account *account = account_of(ev);
    struct value value;
    size_t steps;

    if (account != NULL && account->steps_left < 0) {
        ev->reads |= READS_HOST;
        return value_error();
    }
    value = outcome(ev, evaluate_nested(ev, term, scope));
    if (account == NULL)
        return value;
    steps = evaluator_steps(ev);
    account->steps_left -= (int64_t)steps;
    if (steps > account->most_steps) {
        account->most_steps = steps;
        account->costliest = term;
    }
    return value;
}

struct value eval_term(struct evaluator *ev, const struct term *term, const struct ad_view *my,
                       const struct ad_view *target)
{
    begin(ev, my, target);
    return evaluate_whole(ev, term, &ev->my);
}

struct value eval_key(struct evaluator *ev, struct ad_key key, const struct ad_view *my,
                      const struct ad_view *target)
{
    struct definition found;

    begin(ev, my, target);
    if (!view_defines(&ev->my, key, &found))
        return value_undefined();
    return found.term != NULL ? evaluate_whole(ev, found.term, found.scope) : found.value;
}

struct value eval_in_record(struct evaluator *ev, const struct term *term,
                            const struct term *record, const struct ad_view *my,
                            const struct ad_view *target)
{
    begin(ev, my, target);
    return outcome(ev, evaluate_inside(ev, &(struct definition){ .term = term },
                                       evaluate_nested(ev, record, &ev->my)));
}

struct value eval_expr(struct evaluator *ev, const struct expr *expr, const struct ad *my,
                       const struct ad *target)
{
    return eval_term(ev, &expr->root, &(struct ad_view){ .ad = my },
                     &(struct ad_view){ .ad = target });
}

struct value eval_attr(struct evaluator *ev, const char *name, const struct ad *my,
                       const struct ad *target)
{
    return eval_key(ev, ad_key(name), &(struct ad_view){ .ad = my },
                    &(struct ad_view){ .ad = target });
}

size_t list_count(const struct list *list)
{
    return list->count;
}

struct value eval_list_item(struct evaluator *ev, const struct list *list, size_t index)
{
    return outcome(ev, list_item(ev, list, index));
}

size_t evaluator_steps(const struct evaluator *ev)
{
    return (size_t)(EVAL_STEPS_MAX - ev->steps_withheld -
                    (ev->steps_left > 0 ? ev->steps_left : 0));
}
