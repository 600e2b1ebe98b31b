#include "common/json/print.h"

#define TENS(digit)                                                                       \
    digit "0" digit "1" digit "2" digit "3" digit "4" digit "5" digit "6" digit "7" digit \
          "8" digit "9"

enum { U32_DIGITS = 10 };

void print_flush(struct printer *printer)
{
    fwrite(printer->text, 1, printer->size, printer->file);
    printer->size = 0;
}

void print_bytes(struct printer *printer, const char *bytes, size_t size)
{
    if (printer->size + size > PRINT_BYTES) {
        print_flush(printer);
        fwrite(bytes, 1, size, printer->file);
        return;
    }
    memcpy(printer->text + printer->size, bytes, size);
    printer->size += size;
}

static size_t digit_count(uint32_t value)
{
    static const uint32_t powers[U32_DIGITS] = {0,      10,      100,      1000,      10000,
                                                100000, 1000000, 10000000, 100000000, 1000000000};
    size_t estimate = (size_t)(32 - __builtin_clz(value | 1)) * 1233 >> 12; /* bits × log 2 */
    return estimate + (value >= powers[estimate]);
}

void print_u32(struct printer *printer, uint32_t value)
{
    static const char pairs[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5")
        TENS("6") TENS("7") TENS("8") TENS("9");
    if (printer->size + U32_DIGITS > PRINT_BYTES)
        print_flush(printer);
    printer->size += digit_count(value);
    char *end = printer->text + printer->size;
    for (; value >= 100; value /= 100) {
        end -= 2;
        memcpy(end, pairs + value % 100 * 2, 2);
    }
    if (value >= 10)
        memcpy(end - 2, pairs + value * 2, 2);
    else
        end[-1] = (char)('0' + value);
}

void print_list(struct printer *printer, const uint32_t *values, size_t count)
{
    print_text(printer, "[");
    for (size_t i = 0; i < count; i++) {
        print_comma(printer, i);
        print_u32(printer, values[i]);
    }
    print_text(printer, "]");
}
