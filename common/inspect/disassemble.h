/* A row as text, one instruction a line. */
#ifndef XSCHED_INSPECT_DISASSEMBLE_H
#define XSCHED_INSPECT_DISASSEMBLE_H

#include <stdio.h>

#include "common/table/table.h"
#include "common/verify/decode.h"

const char *opcode_name(enum opcode opcode);

void disassemble_row(FILE *out, const struct row_table *table, uint32_t tile);

#endif
