#include "daemon/cache/pages.h"

#include <errno.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/util.h"

/* The layout below is that of data version 1, which the file's first page names. */
static const uint32_t lmdb_magic = 0xbeefc0de, known_version = 1;

enum { FREE_LIST = 0, HEADER_PAGES = 2 };
enum { PAGE_BRANCH = 1, PAGE_LEAF = 2, PAGE_OVERFLOW = 4 };
enum { NODE_OVERFLOWS = 1, NODE_TABLE = 2 };
enum role {
    ROLE_UNKNOWN,
    ROLE_BARE, /* free, or the rest of an overflow: it has no header to check */
    ROLE_CHILD,
};

struct lmdb_page {
    size_t number;
    uint16_t unused, kind;
    union {
        struct {
            uint16_t lower, upper; /* of the free space, between the offsets and the nodes */
        };
        uint32_t length; /* of an overflow, in pages */
    };
    uint16_t offsets[];
};

struct lmdb_node {
    uint16_t low, high; /* the value's size; in a branch, with `flags`, the child's number */
    uint16_t flags, key_size;
};

struct audit {
    const uint8_t *file;
    size_t page_size, page_count;
    uint8_t *roles;
};

static const struct lmdb_page *page_at(const struct audit *audit, size_t number)
{
    return (const struct lmdb_page *)(audit->file + number * audit->page_size);
}

/* A page with two owners would be handed out while it is in use. */
static bool claim(struct audit *audit, uint64_t number, enum role role)
{
    if (number < HEADER_PAGES || number >= audit->page_count || audit->roles[number])
        return false;
    audit->roles[number] = (uint8_t)role;
    return true;
}

static size_t number_at(const void *bytes, size_t index)
{
    size_t number;
    memcpy(&number, (const uint8_t *)bytes + index * sizeof number, sizeof number);
    return number;
}

static int claim_free_pages(struct audit *audit, MDB_txn *txn)
{
    MDB_cursor *cursor;
    MDB_val key, list;
    int code = mdb_cursor_open(txn, FREE_LIST, &cursor);
    while (!code && (code = mdb_cursor_get(cursor, &key, &list, MDB_NEXT)) == 0) {
        size_t count = number_at(list.mv_data, 0);
        if (count >= list.mv_size / sizeof count)
            return MDB_CORRUPTED;
        for (size_t i = 1; i <= count; i++)
            if (!claim(audit, number_at(list.mv_data, i), ROLE_BARE))
                return MDB_CORRUPTED;
    }
    return code == MDB_NOTFOUND ? 0 : code;
}

static bool claim_overflow(struct audit *audit, size_t number, size_t size)
{
    return claim(audit, number, ROLE_CHILD) && page_at(audit, number)->kind == PAGE_OVERFLOW &&
           page_at(audit, number)->length >
               (sizeof(struct lmdb_page) + size - 1) / audit->page_size;
}

/* The bytes that the node takes, or 0 if it is unsound. */
static size_t audit_node(struct audit *audit, const struct lmdb_page *page, size_t offset)
{
    if (offset % 2 || offset < page->upper || offset + sizeof(struct lmdb_node) > audit->page_size)
        return 0;
    const struct lmdb_node *node = (const struct lmdb_node *)((const uint8_t *)page + offset);
    size_t value = node->low | (size_t)node->high << 16, size = sizeof *node + node->key_size;
    bool sound;
    if (page->kind == PAGE_BRANCH) {
        sound = claim(audit, value | (uint64_t)node->flags << 32, ROLE_CHILD);
    } else if (node->flags == NODE_OVERFLOWS) {
        sound = claim_overflow(audit, number_at((const uint8_t *)node + size, 0), value);
        size += sizeof(size_t);
    } else {
        sound = node->flags == 0 || node->flags == NODE_TABLE;
        size += value;
    }
    return sound && offset + size <= audit->page_size ? size + size % 2 : 0;
}

/* The nodes fill the end of the page exactly. */
static bool audit_nodes(struct audit *audit, const struct lmdb_page *page)
{
    if ((page->kind != PAGE_BRANCH && page->kind != PAGE_LEAF) || page->lower % 2 ||
        page->lower <= sizeof *page || page->lower > page->upper)
        return false;
    size_t end = page->upper;
    for (size_t i = 0; i < (page->lower - sizeof *page) / 2; i++) {
        size_t size = audit_node(audit, page, page->offsets[i]);
        if (!size)
            return false;
        end += size;
    }
    return end == audit->page_size;
}

/* An overflow that claims to be too long runs into a page that has another role. */
static bool audit_overflow(struct audit *audit, const struct lmdb_page *page)
{
    bool sound = page->length > 0;
    for (size_t i = 1; sound && i < page->length; i++)
        sound = claim(audit, page->number + i, ROLE_BARE);
    return sound;
}

bool pages_have_other_layout(int fd)
{
    uint32_t words[16];
    if (pread(fd, words, sizeof words, 0) != sizeof words)
        return false;
    for (size_t i = 0; i + 1 < COUNT_OF(words); i++)
        if (words[i] == lmdb_magic)
            return i * sizeof *words != sizeof(struct lmdb_page) || words[i + 1] != known_version;
    return false;
}

int pages_audit(MDB_txn *txn)
{
    MDB_env *env = mdb_txn_env(txn);
    MDB_envinfo info;
    MDB_stat stat;
    int fd;
    if (mdb_env_info(env, &info) || mdb_env_stat(env, &stat) || mdb_env_get_fd(env, &fd))
        return EINVAL;
    if (pages_have_other_layout(fd))
        return 0;
    struct audit audit = {.page_size = stat.ms_psize, .page_count = info.me_last_pgno + 1};
    audit.file = mmap(NULL, audit.page_count * audit.page_size, PROT_READ, MAP_SHARED, fd, 0);
    audit.roles =
        mmap(NULL, audit.page_count, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (audit.file == MAP_FAILED || audit.roles == MAP_FAILED)
        return ENOMEM;
    int code = claim_free_pages(&audit, txn);
    for (size_t number = HEADER_PAGES; !code && number < audit.page_count; number++) {
        const struct lmdb_page *page = page_at(&audit, number);
        if (audit.roles[number] != ROLE_BARE &&
            (page->number != number ||
             !(page->kind == PAGE_OVERFLOW ? audit_overflow : audit_nodes)(&audit, page)))
            code = MDB_CORRUPTED;
    }
    return code;
}
