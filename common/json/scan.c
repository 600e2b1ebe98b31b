#include "common/json/scan.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum { QUOTED_CHARACTERS = 24 };

bool scan_fail(struct scan *scan, enum error_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(scan->error->message, sizeof scan->error->message, format, arguments);
    va_end(arguments);
    scan->error->kind = kind;
    scan->state = SCAN_FAILED;
    return false;
}

static bool starve(struct scan *scan)
{
    scan->state = SCAN_STARVED;
    return false;
}

static bool is_printable(unsigned code)
{
    return code >= ' ' && code <= '~';
}

static const char *kind_of_value(char first)
{
    switch (first) {
    case '"':
        return "a string";
    case '[':
        return "a list";
    case '{':
        return "an object";
    default:
        return first == '-' || scan_is_digit(first) ? "a number" : NULL;
    }
}

bool scan_expected(struct scan *scan, const char *what, const char *name)
{
    size_t letters = strspn(scan->at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
    if (letters < QUOTED_CHARACTERS && scan->at + letters >= scan->end)
        return starve(scan);

    char quoted[64];
    unsigned char first = (unsigned char)*scan->at;
    if (is_printable(first))
        snprintf(quoted, sizeof quoted, "'%.*s'",
                 letters && letters < QUOTED_CHARACTERS ? (int)letters : 1, scan->at);
    else
        snprintf(quoted, sizeof quoted, "byte 0x%02x%s", first,
                 first >= 0x80 || first == 0 ? " (JSON must be UTF-8, with plain spaces)" : "");
    const char *kind = kind_of_value(*scan->at), *found = kind ? kind : quoted;
    if (name)
        return scan_fail(scan, ERROR_INPUT, "%s must be %s, found %s", name, what, found);
    return scan_fail(scan, ERROR_INPUT, "malformed JSON: expected %s, found %s", what, found);
}

static bool skip_digits(struct scan *scan)
{
    if (!scan_is_digit(*scan->at))
        return scan_expected(scan, "a digit", NULL);
    while (scan_is_digit(*scan->at))
        scan->at++;
    return true;
}

/* Within a token, where white space may not come. */
static bool take_one_of(struct scan *scan, const char *characters)
{
    if (*scan->at == '\0' || !strchr(characters, *scan->at))
        return false;
    scan->at++;
    return true;
}

static bool skip_number(struct scan *scan)
{
    take_one_of(scan, "-");
    if (scan->at[0] == '0' && scan_is_digit(scan->at[1]))
        return scan_fail(scan, ERROR_INPUT, "malformed JSON: a number has a leading zero");
    if (!skip_digits(scan) || (take_one_of(scan, ".") && !skip_digits(scan)))
        return false;
    if (take_one_of(scan, "eE")) {
        take_one_of(scan, "+-");
        if (!skip_digits(scan))
            return false;
    }
    return scan->at < scan->end || starve(scan);
}

bool scan_bad_integer(struct scan *scan, const char *name)
{
    const char *start = scan->at;
    if (*start != '-' && !scan_is_digit(*start))
        return scan_expected(scan, "an integer", name);
    if (!skip_number(scan))
        return false;
    size_t size = (size_t)(scan->at - start);
    if (*scan->at == '\0')
        return scan_expected(scan, "','", NULL);
    scan->at = start;
    return scan_fail(scan, ERROR_INPUT, "%s %.*s%s is %s", name,
                     size < QUOTED_CHARACTERS ? (int)size : QUOTED_CHARACTERS, start,
                     size > QUOTED_CHARACTERS ? "..." : "",
                     strspn(start, "-0123456789") < size ? "not an integer" : "out of range");
}

static bool read_escape(struct scan *scan, unsigned *code)
{
    if (take_one_of(scan, "\"\\/bfnrt")) {
        *code = strchr("\"\\/", scan->at[-1]) ? (unsigned char)scan->at[-1] : '?';
        return true;
    }
    if (!take_one_of(scan, "u"))
        return scan_expected(scan, "an escape", NULL);
    char digits[5] = "";
    for (size_t i = 0; i < 4; i++) {
        if (!take_one_of(scan, "0123456789abcdefABCDEF"))
            return scan_expected(scan, "a hexadecimal digit", NULL);
        digits[i] = scan->at[-1];
    }
    *code = (unsigned)strtoul(digits, NULL, 16);
    return true;
}

bool scan_string(struct scan *scan, const char *name, char *text, size_t size)
{
    if (!scan_take(scan, '"'))
        return scan_expected(scan, "a string", name);
    size_t length = 0;
    while (*scan->at != '"') {
        unsigned code = (unsigned char)*scan->at;
        if (code < ' ')
            return scan_expected(scan, "the '\"' that ends the string", NULL);
        scan->at++;
        if (code == '\\' && !read_escape(scan, &code))
            return false;
        if (length + 1 < size)
            text[length++] = (char)(is_printable(code) ? code : '?');
    }
    scan->at++;
    text[length] = '\0';
    return true;
}

/* The code of the character at the cursor, which moves past it. A bad sequence gives '?'. */
static unsigned read_utf8(struct scan *scan)
{
    static const unsigned least[] = {0, 0x80, 0x800, 0x10000};
    unsigned code = (unsigned char)*scan->at++;
    if (code < 0x80)
        return code;
    unsigned more = (unsigned)__builtin_clz(~(code << 24)) - 1;
    if (more < 1 || more > 3)
        return '?';
    code &= 0x3fU >> more;
    for (unsigned i = 0; i < more; i++) {
        if ((*scan->at & 0xc0) != 0x80)
            return '?';
        code = code << 6 | (*scan->at++ & 0x3f);
    }
    return code >= least[more] ? code : '?';
}

/* Within a string that is known to be well formed. */
static unsigned read_character(struct scan *scan)
{
    unsigned code = 0, low = 0;
    if (!take_one_of(scan, "\\"))
        return read_utf8(scan);
    read_escape(scan, &code);
    struct scan ahead = *scan;
    if (code >> 10 != 0xd800 >> 10 || !take_one_of(&ahead, "\\") || !read_escape(&ahead, &low) ||
        low >> 10 != 0xdc00 >> 10)
        return code;
    *scan = ahead;
    return 0x10000 + (code % 1024 << 10) + low % 1024;
}

static size_t write_utf8(unsigned code, char bytes[4])
{
    bool control = code < ' ' || (code >= 0x7f && code < 0xa0);
    bool surrogate = code >= 0xd800 && code < 0xe000;
    if (control || surrogate || code > 0x10ffff)
        code = '?';
    size_t size = 1U + (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    for (size_t i = size - 1; i > 0; i--, code >>= 6)
        bytes[i] = (char)(0x80 | code % 64);
    bytes[0] = (char)(size == 1 ? code : 0xff00U >> size | code);
    return size;
}

bool scan_text(struct scan *scan, const char *name, char *text, size_t size)
{
    scan_peek(scan);
    struct scan inside = *scan;
    if (!scan_string(scan, name, text, 1))
        return false;
    size_t length = 0;
    for (inside.at++; inside.at < scan->at - 1;) {
        char bytes[4];
        size_t count = write_utf8(read_character(&inside), bytes);
        if (length + count >= size)
            break;
        memcpy(text + length, bytes, count);
        length += count;
    }
    text[length] = '\0';
    return true;
}

bool scan_any_key(struct scan *scan, const struct scan_key *keys, unsigned count, unsigned *key)
{
    char name[JSON_PADDING];
    if (scan_peek(scan) != '"')
        return scan_expected(scan, "a key in double quotes", NULL);
    if (!scan_string(scan, NULL, name, sizeof name))
        return false;
    *key = 0;
    while (*key < count && strcmp(name, keys[*key].name) != 0)
        ++*key;
    return scan_take(scan, ':') || scan_expected(scan, "':'", NULL);
}

static bool take_word(struct scan *scan, const char *word)
{
    scan_peek(scan);
    if (strncmp(scan->at, word, strlen(word)) != 0)
        return false;
    scan->at += strlen(word);
    return true;
}

bool scan_boolean(struct scan *scan, const char *name, bool *value)
{
    *value = take_word(scan, "true");
    return *value || take_word(scan, "false") || scan_expected(scan, "true or false", name);
}

static bool skip_container(struct scan *scan, bool object)
{
    if (!scan_open(scan, object ? '{' : '[', NULL))
        return false;
    unsigned key;
    for (bool first = true; scan_more(scan, object ? '}' : ']', first); first = false)
        if ((object && !scan_any_key(scan, NULL, 0, &key)) || !scan_skip(scan))
            return false;
    return scan->state == SCAN_OK;
}

bool scan_skip(struct scan *scan)
{
    char first = scan_peek(scan), nothing;
    if (first == '{' || first == '[')
        return skip_container(scan, first == '{');
    if (first == '"')
        return scan_string(scan, NULL, &nothing, 1);
    if (first == '-' || scan_is_digit(first))
        return skip_number(scan);
    return take_word(scan, "true") || take_word(scan, "false") || take_word(scan, "null") ||
           scan_expected(scan, "a value", NULL);
}
