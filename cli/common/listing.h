/*
 * listing.h - what the commands that list ads share: -long, -json, -xml, -autoformat, -format,
 * -attributes, -constraint, -limit and -sort.
 *
 *     listing = listing_create(store, NULL);
 *     ... listing_option() for each option that is not the command's own ...
 *     ... pass ads to listing_receive(), from a file or from the pool ...
 *     if (listing_has_format(listing))
 *         listing_print(listing);
 *     else
 *         print_the_usual_view(listing_ads(listing));
 */
#ifndef ALLOT_CLI_COMMON_LISTING_H
#define ALLOT_CLI_COMMON_LISTING_H

#include "classad/adfile.h"
#include "cli/common/options.h"

/* For `shared` in a struct options. The ids are clear of any command's own. */
extern const struct option_spec listing_options[];

struct listing;

/*
 * Borrows the store. `usual_order` names the attributes to sort by when there is no -sort, such as
 * "ClusterId ProcId". If it is NULL the ads stay as they come, and a format prints each at once, so
 * that a long listing needs no memory.
 */
struct listing *listing_create(struct ad_store *store, const char *usual_order);
void listing_destroy(struct listing *listing); /* accepts NULL */

/* Takes the option if it is one of `listing_options`. A bad expression is wrong usage. */
bool listing_option(struct listing *listing, int id, struct options *options);
/* Makes -af:j begin each line with CLUSTER.PROC. Call it before the first option. */
void listing_of_jobs(struct listing *listing);
/* Adds a constraint of the command's own, in old syntax. All constraints must hold. */
void listing_require(struct listing *listing, const char *constraint);
/* Appends `attribute == "text"`, with the text quoted, for such a constraint. */
void constraint_add_equals(struct buf *constraint, const char *attribute, const char *text);

/* Sorts by this expression before all else. Call it after the last option. */
void listing_group_by(struct listing *listing, const char *expression);

/* Whether the options chose the output, in place of the command's usual view. */
bool listing_has_format(const struct listing *listing);
bool listing_wants_whole_ads(const struct listing *listing);

/* What to ask the daemon for. Both texts are borrowed from the listing. */
const char *listing_constraint(const struct listing *listing); /* NULL if there is none */
int64_t listing_limit(const struct listing *listing);          /* 0 if there is none */
/*
 * The attributes that the output and the order read, or NULL if whole ads are needed. `view_reads`
 * names those of the usual view, separated by spaces.
 */
const char *listing_projection(struct listing *listing, const char *view_reads);
/* A term_visitor that appends each name to such a list, which is a struct buf. */
void projection_add(void *projection, enum term_side side, const struct ad_name *name);

/* Both are ad_receivers whose context is the listing. This one is for ads that a daemon chose. */
int listing_receive(void *context, const struct ad *ad, struct allot_err *err);
/* This one is for whole ads, as from a file, and applies the constraints itself. */
int listing_filter(void *context, const struct ad *ad, struct allot_err *err);

/* After the last ad, call one of these. The ads are in order, and borrowed from the listing. */
const advec *listing_ads(struct listing *listing);
void listing_print(struct listing *listing);
/* Prints other ads in the chosen format, such as some of those from listing_ads(). */
void listing_print_these(struct listing *listing, const advec *ads);

#endif
