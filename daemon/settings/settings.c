#include "daemon/settings/settings.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/base/log.h"
#include "proto/cgroup.h"
#include "proto/config_file.h"
#include "proto/paths.h"

enum {
    DETACHED_IDLE_EXIT_MS = 10 * 60 * 1000,
    BUDGET_SHARE = 4, /* the rest of a cgroup's memory is for workers' scratch, and the compiler */
};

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
    double scale = !*unit;
    if (type == SETTING_SIZE)
        scale = size_unit(unit);
    else if (type == SETTING_TIME)
        scale = time_unit(unit);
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
        return error_set(error, ERROR_INPUT, "the value is longer than %d bytes", PATH_MAX - 1);
    return !*text || !setting->check || setting->check(text, error);
}

static size_t value_size(const struct setting *setting, const struct settings *settings)
{
    const char *value = (const char *)settings + setting->offset;
    return is_text(setting) ? strlen(value) + 1 : sizeof(uint64_t);
}

bool setting_equal(const struct setting *setting, const struct settings *a,
                   const struct settings *b)
{
    return memcmp((const char *)a + setting->offset, (const char *)b + setting->offset,
                  value_size(setting, a)) == 0;
}

const char *settings_update(struct settings *running, const struct settings *fresh)
{
    const char *unchanged = NULL;
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        if (setting_equal(setting, fresh, running))
            continue;
        if (setting->needs_restart) {
            log_line("%s changes only at a restart", setting->name);
            unchanged = setting->name;
        } else {
            memcpy((char *)running + setting->offset, (const char *)fresh + setting->offset,
                   value_size(setting, fresh));
        }
    }
    return unchanged;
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

static bool find_config(const struct command_line *line, char path[PATH_MAX], struct stat *file)
{
    *file = (struct stat){0};
    if (line->config)
        snprintf(path, PATH_MAX, "%s", line->config);
    else if (!paths_default_config(path))
        return false;
    paths_anchor(path, line->folder);
    stat(path, file);
    return true;
}

bool settings_config_changed(const struct settings *settings, const struct command_line *line)
{
    char path[PATH_MAX];
    struct stat now;
    const struct stat *then = &settings->config;
    find_config(line, path, &now);
    if (now.st_mode && !S_ISREG(now.st_mode)) /* a pipe cannot be read twice */
        return false;
    return now.st_ino != then->st_ino || now.st_size != then->st_size ||
           memcmp(&now.st_ctim, &then->st_ctim, sizeof now.st_ctim) != 0;
}

static bool read_config(struct settings *settings, const struct command_line *line,
                        struct error *error)
{
    char path[PATH_MAX];
    struct config config = {.settings = settings};
    return !find_config(line, path, &settings->config) ||
           config_file_read(path, line->config != NULL, take_key, &config, error);
}

static void set_defaults(struct settings *settings, const struct command_line *line)
{
    struct error none;
    *settings = (struct settings){0};
    for (const struct setting *setting = setting_table; setting->name; setting++)
        setting_parse(setting, setting->initial, settings, &none);
    if (line->detach)
        settings->idle_exit_ms = DETACHED_IDLE_EXIT_MS;
    uint64_t share = cgroup_memory() / BUDGET_SHARE;
    if (share < settings->memory_budget)
        settings->memory_budget = share;
}

bool settings_load(struct settings *settings, const struct command_line *line, struct error *error)
{
    set_defaults(settings, line);
    if (!read_config(settings, line, error) || !environment_read(settings, error))
        return false;
    for (size_t i = 0; setting_table[i].name; i++) {
        if (line->values[i] && !setting_parse(&setting_table[i], line->values[i], settings, error))
            return error_prefix(error, "--%s", setting_table[i].name);
        if (setting_table[i].type == SETTING_PATH)
            paths_anchor((char *)settings + setting_table[i].offset, line->folder);
    }
    return *settings->cache_dir || paths_default_cache(settings->cache_dir) ||
           error_set(error, ERROR_INPUT, "HOME is not set, and nor is XSCHED_CACHE_DIR");
}
