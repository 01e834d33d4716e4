#include "submit/sizes.h"

#include <math.h>
#include <string.h>

#include "base/text.h"

enum {
    FRACTION_DIGITS = 3 /* HTCondor reads no more, and so rounds as we must */
};

const char *size_read(const char *text, int unit, double *count)
{
    static const char letters[] = "kmgt";
    const char *start = text += *text == '+', *letter;
    double number = 0, fraction = 0, multiplier = unit;

    for (; ascii_digit(*text); text++)
        number = number * 10 + (*text - '0');
    if (*text == '.') {
        for (int place = 1; ascii_digit(*++text); place++)
            fraction += place <= FRACTION_DIGITS ? (*text - '0') / pow(10, place) : 0;
    }
    if (text == start)
        return NULL;
    text += strspn(text, " \t");
    if (*text != '\0' && (letter = strchr(letters, ascii_lower(*text))) != NULL) {
        multiplier = pow(KIB, (double)(letter - letters + 1));
        text += ascii_lower(text[1]) == 'b' ? 2 : 1;
    }
    *count = floor(((number + fraction) * multiplier + unit - 1) / unit);
    return text + strspn(text, " \t");
}
