/*
 * packs.h - the spool's folder. All bytes of one upload go into one file there, a pack, and the
 * queue's rows say where each piece is. Nothing in a pack is overwritten, and no name is used
 * twice, so a manager that has lost the lead unawares cannot harm what its successor stores.
 */
#ifndef ALLOT_QUEUE_PACKS_H
#define ALLOT_QUEUE_PACKS_H

#include "base/buf.h"
#include "store/writer.h"

struct packs;

/* Makes the folder if there is none. New packs are named for the journal's origin and epoch. */
struct packs *packs_open(const char *dir, const struct journal *journal, struct allot_err *err);
void packs_close(struct packs *packs); /* accepts NULL */
/* As writer_attach() and writer_finish(). */
void packs_attach(struct packs *packs, struct event_base *events);
void packs_finish(struct packs *packs);

/* Moves the packs in `from`, where a restored backup has them, to the spool `dir`. */
int packs_adopt(const char *from, const char *dir, struct allot_err *err);

struct pack;

/* It is open, which keeps it from being removed, until it has been released as often as kept. */
struct pack *pack_begin(struct packs *packs);
struct pack *pack_keep(struct pack *pack);
void pack_release(struct pack *pack);
bool packs_has_open(const struct packs *packs, const char *name);

struct pack_extent {
    const char *pack;
    int64_t position;
    int64_t length;
    int64_t digest;
};

/* Copies the bytes, and says where they will be. The name is borrowed from the pack. */
struct pack_extent pack_add(struct pack *pack, struct span bytes);
int64_t pack_size(const struct pack *pack);
size_t pack_unflushed(const struct pack *pack);
/* Writes and syncs what was added, on another thread. If that is nothing, calls `done` at once. */
void pack_flush(struct pack *pack, batch_done *done, void *context);

/* The rest is for any thread. */

/* Appends those bytes, unless they are damaged. */
int packs_read(const struct packs *packs, const struct pack_extent *extent, struct buf *out,
               struct allot_err *err);
/* Appends the names of those that are ours to remove: not another queue's, nor a later epoch's. */
int packs_list(const struct packs *packs, strvec *names, struct allot_err *err);
/* Whether it was begun since packs_open(), or has not been written to for a week. */
bool packs_is_own_or_old(const struct packs *packs, const char *name);
int packs_remove(const struct packs *packs, const char *name, struct allot_err *err);

#endif
