/* xschedctl: finds the command, and runs it. */
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "client/cli/command.h"
#include "client/files/waiting_stream.h"
#include "common/schedule/schedule.h"

#define COMMAND(name) extern const struct command name##_command;
#include "client/commands/commands.def"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &name##_command,
#include "client/commands/commands.def"
#undef COMMAND
    NULL,
};

static void print_help(FILE *out)
{
    fputs("usage: xschedctl [--socket PATH] COMMAND [OPTION]...\n\n"
          "Schedules the exchange phases of an IPU program.\n\ncommands:\n",
          out);
    for (const struct command *const *command = commands; *command; command++)
        fprintf(out, "  %-10s %s\n", (*command)->name, (*command)->summary);
    fputs("\noptions:\n"
          "  --socket PATH  the daemon's socket; beats XSCHED_SOCKET\n"
          "  -h, --help     print this; after a command, print its options\n"
          "  --version      print the version\n\n"
          "exit status: 0 done, 1 bad input or a failed check, 2 bad usage, 3 no daemon\n",
          out);
}

static const struct command *find_command(const struct invocation *call, const char *name)
{
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp((*command)->name, name) == 0)
            return *command;
    usage_error(call, "unknown command '%s'", name);
}

static enum exit_status run(int argc, char **argv)
{
    static const struct option options[] = {
        {"socket", required_argument, NULL, 's'},
        {"help", no_argument, NULL, 'h'},
        {"version", no_argument, NULL, 'v'},
        {0},
    };
    struct invocation call = {0};
    for (int id; (id = getopt_long(argc, argv, "+:h", options, NULL)) != -1;) {
        switch (id) {
        case 's':
            call.socket = optarg;
            break;
        case 'h':
            print_help(stdout);
            return EXIT_DONE;
        case 'v':
            printf("xschedctl %s (scheduler %d)\n", XSCHED_VERSION, SCHEDULER_VERSION);
            return EXIT_DONE;
        case ':':
            usage_error(&call, "%s needs a value", argv[optind - 1]);
        default:
            usage_error(&call,
                        "unknown option '%.*s' before the command", /* a value may be secret */
                        (int)strcspn(argv[optind - 1], "="), argv[optind - 1]);
        }
    }
    if (optind == argc) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    call.command = find_command(&call, argv[optind]);
    call.argc = argc - optind;
    call.argv = argv + optind;
    optind = 0; /* starts getopt afresh for the command */
    return call.command->run(&call);
}

int main(int argc, char **argv)
{
    waiting_stream_replace_standard();
    enum exit_status status = run(argc, argv);
    if (status == EXIT_DONE && (fflush(stdout) != 0 || ferror(stdout))) {
        fprintf(stderr, "xschedctl: standard output: %s\n", strerror(errno));
        return EXIT_FAILED;
    }
    return (int)status;
}
