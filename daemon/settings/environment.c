/* The settings that a variable can give: XSCHED_ and the key, in capitals and with _ for -. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "daemon/settings/settings.h"
#include "proto/paths.h"

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static bool is_remote(const struct setting *setting)
{
    return starts_with(setting->name, "remote");
}

static bool name_variable(const struct setting *setting, char name[MAX_VARIABLE])
{
    snprintf(name, MAX_VARIABLE, "XSCHED_%s", setting->name);
    for (char *c = name; *c; c++)
        *c = (char)(*c == '-' ? '_' : toupper((unsigned char)*c));
    return is_remote(setting) || strcmp(setting->name, "socket") == 0 ||
           strcmp(setting->name, "cache-dir") == 0;
}

bool environment_read(struct settings *settings, struct error *error)
{
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        char name[MAX_VARIABLE];
        const char *text = name_variable(setting, name) ? paths_from_environment(name) : NULL;
        if (text && !setting_parse(setting, text, settings, error))
            return error_prefix(error, "%s", name);
    }
    return true;
}

static bool same_as_ours(const char *name, const char *text)
{
    const char *ours = paths_from_environment(name);
    return text && ours ? strcmp(text, ours) == 0 : text == ours;
}

static bool is_in_force(const struct settings *running, const struct setting *setting,
                        const char *text)
{
    struct settings asked;
    struct error error;
    return text && setting_parse(setting, text, &asked, &error) &&
           setting_equal(setting, &asked, running);
}

static bool remote_differs(const struct settings *running, const json_t *variables,
                           char name[MAX_VARIABLE])
{
    bool any_given = false, differs = false;
    for (const struct setting *setting = setting_table; setting->name; setting++) {
        char variable[MAX_VARIABLE];
        if (!name_variable(setting, variable) || !is_remote(setting))
            continue;
        const char *text = json_string_value(json_object_get(variables, variable));
        any_given |= text != NULL;
        if (!differs && !same_as_ours(variable, text) && !is_in_force(running, setting, text)) {
            differs = true;
            memcpy(name, variable, MAX_VARIABLE);
        }
    }
    return any_given && differs;
}

/* Session tokens run out, and the next CI job brings new ones. */
static bool keys_differ(json_t *variables, char name[MAX_VARIABLE])
{
    const char *variable;
    json_t *value;
    json_object_foreach(variables, variable, value)
    {
        snprintf(name, MAX_VARIABLE, "%s", variable);
        if (starts_with(variable, "AWS_") && !same_as_ours(variable, json_string_value(value)))
            return true;
    }
    return false;
}

bool environment_differs(const struct settings *running, const struct command_line *line,
                         json_t *variables, char name[MAX_VARIABLE])
{
    bool has_clients_keys = line->on_demand && starts_with(running->remote.url, "s3:");
    return remote_differs(running, variables, name) ||
           (has_clients_keys && keys_differ(variables, name));
}
