#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/schedule/schedule.h"
#include "daemon/base/log.h"
#include "daemon/settings/settings.h"

enum { FIRST_SETTING = 256, EXIT_USAGE = 2 };

static const struct option actions[] = {
    {"config", required_argument, NULL, 'c'}, {"check-config", no_argument, NULL, 'k'},
    {"print-config", no_argument, NULL, 'p'}, {"detach", no_argument, NULL, 'd'},
    {"on-demand", no_argument, NULL, 'o'},    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'v'},
};

enum { ACTION_COUNT = sizeof actions / sizeof *actions };

static void print_help(void)
{
    static const char *const value_names[] = {
        [SETTING_TEXT] = " TEXT", [SETTING_PATH] = " PATH", [SETTING_SWITCH] = "[=yes|no]",
        [SETTING_COUNT] = " N",   [SETTING_SIZE] = " SIZE", [SETTING_TIME] = " TIME",
    };
    puts(
        "usage: xschedd [OPTION]...\n\n"
        "Schedules the exchange phases of IPU programs for its clients, and caches the rows.\n\n"
        "options:\n"
        "  --config FILE    read this, and not $XDG_CONFIG_HOME/xsched/xschedd.conf\n"
        "  --check-config   check the settings and exit\n"
        "  --print-config   print a config file with every default, and exit\n"
        "  --detach         go into the background once ready, and log to the cache folder\n"
        "  --on-demand      detach, shed the caller's limits, and let clients replace this daemon\n"
        "  -h, --help       print this\n"
        "  --version        print the version\n\n"
        "settings, each also a key of the config file:");
    for (const struct setting *setting = setting_table; setting->name; setting++)
        printf("  --%s%s%s%s%s\n        %s\n", setting->name, value_names[setting->type],
               *setting->initial ? " (default " : "", setting->initial,
               *setting->initial ? ")" : "", setting->help);
}

static void print_config(void)
{
    puts("# The settings of xschedd, each with its default. A flag of the same name beats the\n"
         "# environment (XSCHED_SOCKET, XSCHED_CACHE_DIR, XSCHED_REMOTE, XSCHED_REMOTE_PREFIX and\n"
         "# so on for each remote- key), which beats this file.\n"
         "# Sizes take K, M, G or T, which are powers of 1024. Times take ms, s, m, h or d.\n"
         "# `xschedd --check-config` checks the file. An edit takes effect at the next client.");
    for (const struct setting *setting = setting_table; setting->name; setting++)
        printf("\n# %s.\n%s#%s =%s%s\n", setting->help,
               setting->needs_restart ? "# A change needs a restart.\n" : "", setting->name,
               *setting->initial ? " " : "", setting->initial);
}

/* Only up to a '=' or ':' is repeated, since a password may follow. */
static _Noreturn void refuse(const char *argument, const char *cause)
{
    log_line("%.*s: %s", (int)strcspn(argument, "=:"), argument, cause);
    fputs("Try 'xschedd --help'.\n", stderr);
    exit(EXIT_USAGE);
}

static void take_setting(struct command_line *line, size_t index, char *text)
{
    const struct setting *setting = &setting_table[index];
    struct settings scratch;
    struct error error;
    free(line->values[index]);
    line->values[index] = strdup(text ? text : "yes");
    if (!(line->values[index] ? setting_parse(setting, line->values[index], &scratch, &error)
                              : error_no_memory(&error))) {
        char flag[64];
        snprintf(flag, sizeof flag, "--%s", setting->name);
        refuse(flag, error.message);
    }
    const char *at = text && strcmp(setting->name, "remote") == 0 ? strrchr(text, '@') : NULL;
    if (at)
        memset(text, '*', (size_t)(at - text)); /* hides the password from ps */
}

static void take_action(struct command_line *line, int id, const char *argument)
{
    switch (id) {
    case 'c':
        line->config = optarg;
        return;
    case 'k':
        line->check_config = true;
        return;
    case 'd':
        line->detach = true;
        return;
    case 'o':
        line->detach = line->on_demand = true;
        return;
    case 'p':
        print_config();
        break;
    case 'h':
        print_help();
        break;
    case 'v':
        printf("xschedd %s (scheduler %d)\n", XSCHED_VERSION, SCHEDULER_VERSION);
        break;
    default:
        refuse(argument, id == ':' ? "needs a value" : "unknown option");
    }
    exit(fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS);
}

void command_line_parse(struct command_line *line, int argc, char **argv)
{
    struct option options[ACTION_COUNT + MAX_SETTINGS] = {0};
    memcpy(options, actions, sizeof actions);
    for (int i = 0; setting_table[i].name; i++)
        options[ACTION_COUNT + i] = (struct option){
            setting_table[i].name,
            setting_table[i].type == SETTING_SWITCH ? optional_argument : required_argument, NULL,
            FIRST_SETTING + i};
    *line = (struct command_line){0};
    for (int id, at = optind; (id = getopt_long(argc, argv, "+:h", options, NULL)) != -1;
         at = optind) {
        if (id >= FIRST_SETTING)
            take_setting(line, (size_t)(id - FIRST_SETTING), optarg);
        else
            take_action(line, id, argv[at]);
    }
    if (optind < argc)
        refuse(argv[optind], "unexpected argument");
    if (!getcwd(line->folder, sizeof line->folder))
        *line->folder = '\0';
}

void command_line_free(struct command_line *line)
{
    for (size_t i = 0; i < MAX_SETTINGS; i++)
        free(line->values[i]);
}
