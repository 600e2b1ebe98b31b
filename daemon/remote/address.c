#include "daemon/remote/address.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>

enum { DEFAULT_PORT = 6379, MAX_PORT = 65535, MAX_DATABASE = 1 << 20 };

static const char *after(const char *text, const char *start)
{
    return strncasecmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* Undoes %XX. A '%' that starts no such escape stands for itself. */
static bool copy_part(char part[URL_PART_SIZE], const char *start, const char *end)
{
    size_t length = 0;
    for (const char *c = start; c < end && length < URL_PART_SIZE; c++) {
        bool escape = *c == '%' && end - c > 2 && isxdigit((unsigned char)c[1]) &&
                      isxdigit((unsigned char)c[2]);
        part[length++] = (char)(escape ? strtol((char[]){c[1], c[2], '\0'}, NULL, 16) : *c);
        c += escape ? 2 : 0;
    }
    if (length < URL_PART_SIZE)
        part[length] = '\0';
    return length < URL_PART_SIZE;
}

/* Returns what follows the number, or NULL. */
static const char *read_number(const char *text, long most, int *number)
{
    char *end;
    long value = strtol(text, &end, 10);
    *number = (int)value;
    return isdigit((unsigned char)*text) && value <= most ? end : NULL;
}

/* Without a colon it is all password, so that a password is never taken for a name and shown. */
static const char *read_credentials(const char *text, struct remote_address *address)
{
    const char *at = *text == '/' ? NULL : strrchr(text, '@');
    if (!at)
        return text;
    const char *colon = memchr(text, ':', (size_t)(at - text));
    bool fits = copy_part(address->user, text, colon ? colon : text) &&
                copy_part(address->password, colon ? colon + 1 : text, at);
    return fits ? at + 1 : NULL;
}

static bool read_path(const char *text, struct remote_address *address)
{
    const char *rest = strchrnul(text, '?'), *database = after(rest, "?db=");
    if (*text != '/' || !copy_part(address->host, text, rest) ||
        strlen(address->host) >= sizeof((struct sockaddr_un){0}.sun_path))
        return false;
    if (database)
        rest = read_number(database, MAX_DATABASE, &address->database);
    snprintf(address->shown, sizeof address->shown, "unix://%s?db=%d", address->host,
             address->database);
    return rest && !*rest;
}

static bool read_host(const char *text, struct remote_address *address)
{
    int bracket = *text == '[';
    const char *end = text + bracket + strcspn(text + bracket, bracket ? "]" : ":/? ");
    if ((bracket && !*end) || !copy_part(address->host, text + bracket, end) || !*address->host)
        return false;
    const char *rest = end + bracket;
    address->port = DEFAULT_PORT;
    if (*rest == ':')
        rest = read_number(rest + 1, MAX_PORT, &address->port);
    if (rest && *rest == '/')
        rest = rest[1] ? read_number(rest + 1, MAX_DATABASE, &address->database) : rest + 1;
    snprintf(address->shown, sizeof address->shown, "redis://%.*s:%d/%d",
             (int)(end + bracket - text), text, address->port, address->database);
    return rest && !*rest && address->port;
}

bool remote_address_parse(const char *url, struct remote_address *address, struct error *error)
{
    *address = (struct remote_address){0};
    if (after(url, "rediss://") || after(url, "valkeys://"))
        return error_set(error, ERROR_INPUT, "TLS is not built in; connect through a local tunnel");
    const char *network = after(url, "redis://") ? after(url, "redis://") : after(url, "valkey://");
    const char *local = *url == '/' ? url : after(url, "unix://");
    const char *place =
        network || local ? read_credentials(network ? network : local, address) : NULL;
    return (place &&
            (*place == '/' || local ? read_path(place, address) : read_host(place, address))) ||
           error_set(error, ERROR_INPUT,
                     "expected redis://[[USER]:PASSWORD@]HOST[:PORT][/DB] or unix://PATH[?db=DB]");
}

bool remote_check_url(const char *url, struct error *error)
{
    struct remote_address address;
    return remote_address_parse(url, &address, error);
}

/* No character may be special in a pattern for SCAN, or reach into another prefix's keys. */
bool remote_check_prefix(const char *prefix, struct error *error)
{
    size_t length = strspn(prefix, NAME_CHARACTERS);
    return (!prefix[length] && length <= MAX_NAME_LENGTH) ||
           error_set(error, ERROR_INPUT, "expected at most %d letters, digits, '_', '.' and '-'",
                     MAX_NAME_LENGTH);
}
