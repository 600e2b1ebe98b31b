#include "client/cli/command.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/base/util.h"

enum { MAX_FLAGS = 64, FLAG_SOCKET = 1 << 20, HELP_COLUMN = 28 };

static const struct flag common_flags[] = {
    {FLAG_SOCKET, "socket", "PATH", "the daemon's socket; beats XSCHED_SOCKET"},
    {'h', "help", NULL, "print this"},
    {0},
};

/* All that the command takes, in the order of --help. The list ends with NULL. */
static void list_flags(const struct command *command, const struct flag *list[MAX_FLAGS])
{
    const struct flag *const tables[] = {command->flags, command->more_flags, common_flags};
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const struct flag *flag = tables[i]; flag && flag->name; flag++) {
            assert(count + 1 < MAX_FLAGS);
            list[count++] = flag;
        }
    list[count] = NULL;
}

static void print_flag(const struct flag *flag)
{
    int width = printf("  ");
    if (flag->id < FLAG_LONG)
        width += printf("-%c, ", flag->id);
    width += printf("--%s%s%s", flag->name, flag->value ? " " : "", flag->value ? flag->value : "");
    if (width + 2 > HELP_COLUMN) {
        putchar('\n');
        width = 0;
    }
    printf("%*s%s\n", HELP_COLUMN - width, "", flag->help);
}

static void print_help(const struct command *command, const struct flag *const *flags)
{
    printf("usage: xschedctl %s%s%s [OPTION]...\n\n", command->name, *command->operands ? " " : "",
           command->operands);
    printf("%c%s.\n\noptions:\n", toupper(command->summary[0]), command->summary + 1);
    for (; *flags; flags++)
        print_flag(*flags);
    if (command->notes)
        printf("\n%s%s", command->notes, strchr(command->notes, '\0')[-1] == '\n' ? "" : "\n");
}

static int get_option(const struct invocation *call, const struct flag *const *flags)
{
    struct option options[MAX_FLAGS] = {0};
    char letters[2 * MAX_FLAGS] = ":", *letter = letters + 1;
    for (size_t i = 0; flags[i]; i++) {
        const struct flag *flag = flags[i];
        options[i] = (struct option){flag->name, flag->value ? required_argument : no_argument,
                                     NULL, flag->id};
        if (flag->id < FLAG_LONG) {
            *letter++ = (char)flag->id;
            if (flag->value)
                *letter++ = ':';
        }
    }
    return getopt_long(call->argc, call->argv, letters, options, NULL);
}

static const struct flag *find_flag(const struct flag *const *flags, int id)
{
    while (*flags && (*flags)->id != id)
        flags++;
    return *flags;
}

static _Noreturn void refuse_option(const struct invocation *call, const struct flag *known)
{
    if (known)
        usage_error(call, "--%s %s", known->name,
                    known->value ? "needs a value" : "takes no value");
    if (optopt)
        usage_error(call, "unknown option '-%c'", optopt);
    const char *word = call->argv[optind - 1]; /* whose value may be a secret */
    usage_error(call, "unknown option '%.*s'", (int)strcspn(word, "="), word);
}

static void take_operands(struct invocation *call)
{
    const struct command *command = call->command;
    call->operands = call->argv + optind;
    call->operand_count = call->argc - optind;
    if (call->operand_count > command->operand_count)
        usage_error(call, "unexpected argument '%s'", call->operands[command->operand_count]);
    if (call->operand_count < command->operand_count)
        usage_error(call, "%s needs %s", command->name, command->operands);
}

int next_flag(struct invocation *call)
{
    const struct flag *flags[MAX_FLAGS];
    list_flags(call->command, flags);
    int id;
    while ((id = get_option(call, flags)) == FLAG_SOCKET)
        call->socket = optarg;
    if (id == '?' || id == ':')
        refuse_option(call, find_flag(flags, optopt));
    if (id == 'h') {
        print_help(call->command, flags);
        exit(EXIT_DONE);
    }
    if (id == FLAG_END)
        take_operands(call);
    call->flag = find_flag(flags, id);
    call->value = optarg;
    return id;
}

int64_t flag_integer(const struct invocation *call, int64_t least, int64_t most)
{
    const char *digits = call->value + (call->value[0] == '-' || call->value[0] == '+');
    int base = strncasecmp(digits, "0x", 2) == 0 ? 16 : 10; /* a leading 0 does not mean octal */
    char *end;
    errno = 0;
    int64_t value = strtoll(call->value, &end, base);
    if (errno || end == call->value || *end || value < least || value > most)
        usage_error(call, "--%s needs a whole number from %" PRId64 " to %" PRId64 ", not '%s'",
                    call->flag->name, least, most, call->value);
    return value;
}

int flag_choice(const struct invocation *call, const char *const *names)
{
    char list[256] = "";
    for (int i = 0; names[i]; i++) {
        if (strcmp(names[i], call->value) == 0)
            return i;
        size_t used = strlen(list);
        const char *joint = names[i + 1] ? ", " : " or ";
        snprintf(list + used, sizeof list - used, "%s%s", i ? joint : "", names[i]);
    }
    usage_error(call, "--%s needs %s, not '%s'", call->flag->name, list, call->value);
}

/* Messages quote names from the user, which must not break the line or drive the terminal. */
void command_warn(const char *message)
{
    char line[2 * sizeof(struct error)];
    snprintf(line, sizeof line, "%s", message);
    for (char *c = line; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = '?';
    fprintf(stderr, "xschedctl: %s\n", line);
}

void usage_error(const struct invocation *call, const char *format, ...)
{
    struct error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    command_warn(error.message);
    fprintf(stderr, "Try 'xschedctl %s%s--help'.\n", call->command ? call->command->name : "",
            call->command ? " " : "");
    exit(EXIT_USAGE);
}

enum exit_status command_fail(const struct error *error)
{
    command_warn(error->message);
    return EXIT_FAILED;
}
