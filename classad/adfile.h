/* adfile.h - files of ads in HTCondor's four forms. */
#ifndef ALLOT_CLASSAD_ADFILE_H
#define ALLOT_CLASSAD_ADFILE_H

#include "classad/print.h"

enum ad_form {
    FORM_AUTO, /* when reading: tell by the first characters */
    FORM_LONG,
    FORM_NEW,
    FORM_JSON,
    FORM_XML,
};

/* "auto", "long", "new", "json" or "xml", in any case. */
bool ad_form_named(const char *name, enum ad_form *form);

/* Ads that the vector owns. */
typedef VEC(const struct ad *) advec;
void advec_free(advec *ads);

/*
 * Takes one ad, borrowed for the call; ad_keep() keeps it. Returns 0, or -1 with `err` filled to
 * stop the reading, which then adds the ad's file and line.
 */
typedef int ad_receiver(void *context, const struct ad *ad, struct allot_err *err);

/* "-" is standard input. A long file streams, so it may be of any size. */
int ad_file_read(struct ad_store *store, const char *path, enum ad_form form, ad_receiver *receive,
                 void *context, struct allot_err *err);
/* Appends to `ads`; after a failure it holds those before the fault. */
int ad_file_load(struct ad_store *store, const char *path, enum ad_form form, advec *ads,
                 struct allot_err *err);
/* The same from memory. `origin` stands for the file in errors. */
int ad_text_load(struct ad_store *store, struct span text, const char *origin, enum ad_form form,
                 advec *ads, struct allot_err *err);

/* Writes as `condor_status -long`, `-long:new`, `-json` and `-xml` do. Set `form`; zero the rest.
 */
struct ad_writer {
    enum ad_form form;
    size_t written;
};

void ad_writer_add(struct ad_writer *writer, struct buf *out, const struct ad *ad,
                   const struct ad_selection *selection);
/* Closes the list. As with HTCondor's tools, no ads make no text, except in XML. */
void ad_writer_end(struct ad_writer *writer, struct buf *out);

#endif
