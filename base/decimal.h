/* decimal.h - everyday numbers as printf writes them, several times faster. */
#ifndef ALLOT_BASE_DECIMAL_H
#define ALLOT_BASE_DECIMAL_H

#include <stdbool.h>
#include <stdint.h>

#include "base/buf.h"

/* With a point before its last `decimals` digits, which are at most 19. */
void decimal_print(struct buf *out, int64_t scaled, int decimals);

/* These are false, and print nothing, for what is no everyday number. */

/* As "%.*f". */
bool decimal_print_fixed(struct buf *out, double real, int decimals);
/* As "%.16G", but always with a point. */
bool decimal_print_16_digits(struct buf *out, double real);

#endif
