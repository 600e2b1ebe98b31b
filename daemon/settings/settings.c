#include "daemon/settings/settings.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/base/log.h"
#include "proto/config_file.h"
#include "proto/paths.h"

enum { DETACHED_IDLE_EXIT_MS = 10 * 60 * 1000 };

/* These return 0 for a unit that they do not know. */
static double size_unit(const char *unit)
{
    static const char letters[] = "KMGT";
    if (!*unit || strcasecmp(unit, "B") == 0)
        return 1;
    const char *letter = strchr(letters, toupper((unsigned char)*unit));
    bool known = letter && (!unit[1] || !strcasecmp(unit + 1, "B") || !strcasecmp(unit + 1, "iB"));
    return known ? pow(1024, (double)(letter - letters + 1)) : 0;
}

static double time_unit(const char *unit)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"ms", 1},    {"", 1e3},   {"s", 1e3},  {"m", 6e4},
                 {"min", 6e4}, {"h", 36e5}, {"d", 864e5}};
    for (size_t i = 0; i < sizeof units / sizeof *units; i++)
        if (strcmp(unit, units[i].name) == 0)
            return units[i].ms;
    return 0;
}

/* NAN if it is not a number of that type. */
static double read_number(enum setting_type type, const char *text)
{
    char *end;
    double number = strtod(text, &end);
    size_t length = strspn(text, type == SETTING_COUNT ? "0123456789" : "0123456789.");
    const char *unit = end + strspn(end, " ");
    double scale = type == SETTING_SIZE   ? size_unit(unit)
                   : type == SETTING_TIME ? time_unit(unit)
                                          : !*unit;
    return length && end == text + length && scale > 0 ? ceil(number * scale) : NAN;
}

static bool parse_number(const struct setting *setting, const char *text, uint64_t *value,
                         struct error *error)
{
    static const char *const forms[] = {
        [SETTING_COUNT] = "a whole number",
        [SETTING_SIZE] = "a size (K, M, G or T)",
        [SETTING_TIME] = "a time (ms, s, m, h or d)",
    };
    double number = read_number(setting->type, text);
    if (!(number >= read_number(setting->type, setting->least) &&
          number <= read_number(setting->type, setting->most)))
        return error_set(error, ERROR_INPUT, "expected %s from %s to %s, not '%s'",
                         forms[setting->type], setting->least, setting->most, text);
    *value = (uint64_t)number;
    return true;
}

static bool parse_switch(const char *text, uint64_t *value, struct error *error)
{
    static const char *const words[] = {"no", "yes", "false", "true", "off", "on", "0", "1"};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strcasecmp(text, words[i]) == 0) {
            *value = i % 2;
            return true;
        }
    }
    return error_set(error, ERROR_INPUT, "expected yes or no, not '%s'", text);
}

static bool is_text(const struct setting *setting)
{
    return setting->type == SETTING_TEXT || setting->type == SETTING_PATH;
}

bool setting_parse(const struct setting *setting, const char *text, struct settings *settings,
                   struct error *error)
{
    void *member = (char *)settings + setting->offset;
    if (setting->type == SETTING_SWITCH)
        return parse_switch(text, member, error);
    if (!is_text(setting))
        return parse_number(setting, text, member, error);
    if (snprintf(member, PATH_MAX, "%s", text) >= PATH_MAX)
        return error_set(error, ERROR_INPUT, "the value is too long");
    return !*text || !setting->check || setting->check(text, error);
}

void settings_update(struct settings *running, const struct settings *fresh)
{
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        char *actual = (char *)running + setting->offset;
        const char *wanted = (const char *)fresh + setting->offset;
        size_t size = is_text(setting) ? strlen(wanted) + 1 : sizeof(uint64_t);
        if (!setting->needs_restart)
            memcpy(actual, wanted, size);
        else if (memcmp(actual, wanted, size) != 0)
            log_line("%s changes only at a restart", setting->name);
    }
}

struct config {
    struct settings *settings;
    bool seen[MAX_SETTINGS];
};

static bool take_key(void *context, const char *key, const char *value, struct error *error)
{
    struct config *config = context;
    const struct setting *setting = setting_table;
    while (setting->name && strcmp(setting->name, key) != 0)
        setting++;
    if (!setting->name)
        return error_set(error, ERROR_INPUT, "unknown key '%.*s'", (int)strcspn(key, " \t"), key);
    if (config->seen[setting - setting_table])
        return error_set(error, ERROR_INPUT, "%s is set twice", key);
    config->seen[setting - setting_table] = true;
    if (setting->type == SETTING_PATH && *value && *value != '/')
        return error_set(error, ERROR_INPUT, "%s: expected a path that starts with '/'", key);
    return setting_parse(setting, value, config->settings, error) || error_prefix(error, "%s", key);
}

static void anchor(char path[PATH_MAX], const char *folder)
{
    char whole[2 * PATH_MAX];
    if (*folder && *path && *path != '/' &&
        snprintf(whole, sizeof whole, "%s/%s", folder, path) < PATH_MAX)
        memcpy(path, whole, strlen(whole) + 1);
}

static bool read_config(struct settings *settings, const struct command_line *line,
                        struct error *error)
{
    char path[PATH_MAX];
    if (line->config)
        snprintf(path, sizeof path, "%s", line->config);
    else if (!paths_default_config(path))
        return true;
    anchor(path, line->folder);
    struct config config = {.settings = settings};
    return config_file_read(path, line->config != NULL, take_key, &config, error);
}

static void read_variable(char path[PATH_MAX], const char *name)
{
    const char *value = paths_from_environment(name);
    if (value)
        snprintf(path, PATH_MAX, "%s", value);
}

bool settings_load(struct settings *settings, const struct command_line *line, struct error *error)
{
    *settings = (struct settings){0};
    for (const struct setting *setting = setting_table; setting->name; setting++)
        setting_parse(setting, setting->initial, settings, error);
    if (line->detach)
        settings->idle_exit_ms = DETACHED_IDLE_EXIT_MS;
    if (!read_config(settings, line, error))
        return false;
    read_variable(settings->socket, "XSCHED_SOCKET");
    read_variable(settings->cache_dir, "XSCHED_CACHE_DIR");
    for (size_t i = 0; setting_table[i].name; i++) {
        if (line->values[i] && !setting_parse(&setting_table[i], line->values[i], settings, error))
            return error_prefix(error, "--%s", setting_table[i].name);
        if (setting_table[i].type == SETTING_PATH)
            anchor((char *)settings + setting_table[i].offset, line->folder);
    }
    if (!*settings->cache_dir && !paths_default_cache(settings->cache_dir))
        return error_set(error, ERROR_INPUT, "HOME is not set, so give --cache-dir");
    if (!*settings->socket && !paths_default_socket(settings->socket, settings->cache_dir))
        return error_set(error, ERROR_INPUT, "the cache folder's path is too long");
    return true;
}
