/* Prints JSON that is mostly integers, many times faster than fprintf does. */
#ifndef XSCHED_JSON_PRINT_H
#define XSCHED_JSON_PRINT_H

#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { PRINT_BYTES = 32 << 10 };

struct printer {
    FILE *file;
    size_t size;
    char text[PRINT_BYTES];
};

static inline void print_begin(struct printer *printer, FILE *file)
{
    printer->file = file;
    printer->size = 0;
}

void print_flush(struct printer *printer);
void print_bytes(struct printer *printer, const char *bytes, size_t size);
void print_u32(struct printer *printer, uint32_t value);
void print_list(struct printer *printer, const uint32_t *values, size_t count);

/* `text` is short, and needs no escaping. */
static inline void print_text(struct printer *printer, const char *text)
{
    size_t size = strlen(text);
    if (printer->size + size > PRINT_BYTES)
        print_flush(printer);
    memcpy(printer->text + printer->size, text, size);
    printer->size += size;
}

static inline void print_after(struct printer *printer, const char *text, uint32_t value)
{
    print_text(printer, text);
    print_u32(printer, value);
}

/* Before a list's item. */
static inline void print_comma(struct printer *printer, size_t index)
{
    if (index > 0)
        print_text(printer, ",");
}

#endif
