/* One table gives the flags, the config file's keys, --help and the sample config. */
#ifndef XSCHED_DAEMON_SETTINGS_SETTINGS_H
#define XSCHED_DAEMON_SETTINGS_SETTINGS_H

#include <jansson.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "common/base/error.h"
#include "common/snapshot/limits.h"
#include "daemon/remote/address.h"

struct label_limits {
    uint64_t keys, values;
};

/* Of the settings, text is a char[PATH_MAX], and all else a uint64_t. */
struct settings {
    struct stat config; /* the file just before it was read; zeroed if there was none */

    char socket[PATH_MAX], socket_group[PATH_MAX], cache_dir[PATH_MAX];
    uint64_t cache_size, workers, memory_budget;
    uint64_t idle_exit_ms, stop_timeout_ms, client_timeout_ms;
    uint64_t max_connections, max_frame_size;
    struct snapshot_limits limits;
    struct label_limits labels;
    struct remote_settings remote;
};

enum setting_type {
    SETTING_TEXT,
    SETTING_PATH,
    SETTING_SWITCH,
    SETTING_COUNT,
    SETTING_SIZE,
    SETTING_TIME
};

struct setting {
    const char *name;
    enum setting_type type;
    uint32_t offset;
    const char *initial;
    const char *help;
    const char *least, *most; /* of a number */
    bool needs_restart;
    bool (*check)(const char *text,
                  struct error *error); /* of text that is not empty; may be NULL */
};

enum { MAX_SETTINGS = 48, MAX_VARIABLE = 64 };
extern const struct setting setting_table[MAX_SETTINGS]; /* ends with a NULL name */

/* The error does not repeat text, which may hold a password. */
bool setting_parse(const struct setting *setting, const char *text, struct settings *settings,
                   struct error *error);

bool setting_equal(const struct setting *setting, const struct settings *a,
                   const struct settings *b);

/* Takes what can change while running. It logs what cannot, and returns one such name or NULL. */
const char *settings_update(struct settings *running, const struct settings *fresh);

/* What the command line said. It is kept, so that a reload gives flags their rank again. */
struct command_line {
    const char *config;
    bool detach, on_demand, check_config;
    char folder[PATH_MAX]; /* the first working directory */
    char *values[MAX_SETTINGS];
};

/* Exits after --help, --version, --print-config and bad usage. */
void command_line_parse(struct command_line *line, int argc, char **argv);
void command_line_free(struct command_line *line);

/* Defaults, then the config file, then the environment, then the flags. */
bool settings_load(struct settings *settings, const struct command_line *line, struct error *error);
bool settings_config_changed(const struct settings *settings, const struct command_line *line);

bool environment_read(struct settings *settings, struct error *error);

/* Whether a client's variables, which may be NULL, ask for another remote. If so it names one. */
bool environment_differs(const struct settings *running, const struct command_line *line,
                         json_t *variables, char name[MAX_VARIABLE]);

#endif
