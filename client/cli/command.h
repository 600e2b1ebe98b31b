/* What the commands of xschedctl share. A command is a file, and a line in commands.def. */
#ifndef XSCHED_CLIENT_CLI_COMMAND_H
#define XSCHED_CLIENT_CLI_COMMAND_H

#include <getopt.h>
#include <stdbool.h>
#include <stdint.h>

#include "common/base/error.h"

enum exit_status {
    EXIT_DONE = 0,
    EXIT_FAILED = 1, /* bad input or a failed check */
    EXIT_USAGE = 2,
    EXIT_NO_DAEMON = 3, /* or a lost connection */
};

/* The command line from the command's name on. */
struct invocation {
    const struct command *command;
    const char *socket; /* from --socket, before or after the command; NULL if not given */
    int argc;
    char **argv;

    const struct flag *flag; /* that next_flag() returned last */
    const char *value;       /* of that flag */
    char **operands;         /* once next_flag() has returned FLAG_END */
    int operand_count;
};

/* One table gives both the parser and --help. */
struct flag {
    int id;            /* a letter, which is then its short form, or from FLAG_LONG up */
    const char *name;  /* without the dashes */
    const char *value; /* its name in --help; NULL if the flag takes none */
    const char *help;
};

enum { FLAG_END = -1, FLAG_LONG = 256 };

struct command {
    const char *name;
    const char *operands; /* as the usage line shows them; "" for none */
    int operand_count;
    const char *summary;           /* one line, in lower case */
    const struct flag *flags;      /* ends with a zeroed entry; may be NULL */
    const struct flag *more_flags; /* a second table, shared with another command; may be NULL */
    const char *notes;             /* printed below the flags; may be NULL */
    enum exit_status (*run)(struct invocation *call);
};

/*
 * The next flag's id, or FLAG_END. Every command calls it until the end. It deals with --help,
 * --socket, unknown flags and a wrong number of operands itself. Like the three functions below,
 * it exits on bad usage, so read the flags before acquiring anything.
 */
int next_flag(struct invocation *call);

/* The current flag's value: a decimal or 0x number in this range, or its index among the names. */
int64_t flag_integer(const struct invocation *call, int64_t least, int64_t most);
int flag_choice(const struct invocation *call, const char *const *names /* ends with NULL */);

_Noreturn void usage_error(const struct invocation *call, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Both print "xschedctl: MESSAGE" as one line on stderr. The second returns EXIT_FAILED. */
void command_warn(const char *message);
enum exit_status command_fail(const struct error *error);

#endif
