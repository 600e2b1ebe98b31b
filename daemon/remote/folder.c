/*
 * A folder, which many machines may write at once, over NFS too. An entry is written under another
 * name and then renamed, so no reader sees a part of it. Nothing is locked, and nothing is synced:
 * what a crash leaves fails its checksum, and is replaced.
 */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "daemon/remote/file_name.h"

enum { CHUNK_SIZE = 1 << 16 };

struct entry_path {
    char text[PATH_MAX + NAME_MAX + 2];
};

static struct entry_path path_of(const struct remote_link *link, const char *name)
{
    struct entry_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", link->address->path,
             file_name_of(link, name).text);
    return path;
}

static bool fail(struct remote_attempt *attempt)
{
    struct remote_answer *answer = &attempt->answer;
    enum remote_outcome outcome = verb_refusal(attempt->request->verb);
    const char *cure = "check the path in remote, and that its file system is mounted";
    if (errno == EACCES || errno == EPERM || errno == EROFS)
        cure = "let the daemon's user read and write the folder, or set remote-read-only";
    if (errno == ENOSPC || errno == EDQUOT)
        cure = "delete the folder's oldest files";
    if (errno == EISDIR || errno == ELOOP)
        outcome = REMOTE_UNFIT;
    answer->passing = errno == ESTALE || errno == ENOENT; /* another machine replaced or flushed */
    return answer_fail(answer, outcome, cure, "%m");
}

static void read_all(const struct remote_link *link, int file, struct remote_attempt *attempt)
{
    char bytes[CHUNK_SIZE];
    ssize_t size;
    while ((size = read(file, bytes, sizeof bytes)) > 0 && !attempt->abandoned &&
           answer_append(&attempt->answer, bytes, (size_t)size))
        lane_moved(link->lane, (size_t)size);
    if (size < 0)
        fail(attempt);
}

/* A daemon that writes makes the folder when it needs it. One that only reads should say so. */
static bool folder_may_be_there(const struct remote_link *link)
{
    return !link->settings->read_only || access(link->address->path, F_OK) == 0;
}

/* Others write here, so a link is not followed, and a pipe is not waited for. */
static void get(const struct remote_link *link, struct remote_attempt *attempt)
{
    struct entry_path path = path_of(link, attempt->request->name);
    int file = open(path.text, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
    struct stat about;
    if (file >= 0) {
        read_all(link, file, attempt);
        close(file);
    } else if (errno == ENOENT && folder_may_be_there(link)) {
        attempt->answer.outcome = REMOTE_ABSENT;
    } else {
        fail(attempt);
        if (lstat(path.text, &about) == 0)
            attempt->answer.outcome = REMOTE_UNFIT; /* this file is closed to us, not the folder */
    }
}

static bool make_folders(const char *folder)
{
    char path[PATH_MAX];
    for (const char *end = folder; *end;) {
        end = strchrnul(end + 1, '/');
        snprintf(path, sizeof path, "%.*s", (int)(end - folder), folder);
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return false;
    }
    return true;
}

/* Whoever may read the folder may read the file, whatever the daemon's umask. */
static int create_file(const char *folder, const char *path)
{
    struct stat about;
    if (stat(folder, &about) != 0 && !(make_folders(folder) && stat(folder, &about) == 0))
        return -1;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file >= 0)
        fchmod(file, 0600 | (about.st_mode & 0044));
    return file;
}

static bool write_all(const struct remote_link *link, int file, struct remote_attempt *attempt)
{
    const char *next = attempt->request->body;
    for (size_t left = attempt->request->size; left;) {
        ssize_t size = write(file, next, left < CHUNK_SIZE ? left : CHUNK_SIZE);
        if (size < 0)
            return fail(attempt);
        lane_moved(link->lane, (size_t)size);
        next += size;
        left -= (size_t)size;
    }
    return true;
}

/* NFS may report a full disk only when the file is closed. */
static bool write_new_file(const struct remote_link *link, const char *path,
                           struct remote_attempt *attempt)
{
    int file = create_file(link->address->path, path);
    if (file < 0 && errno == EEXIST) {
        attempt->answer.outcome = REMOTE_EXISTS;
        return false;
    }
    if (file < 0)
        return fail(attempt);
    bool written = write_all(link, file, attempt);
    if (close(file) != 0 && written)
        written = fail(attempt);
    if (!written)
        unlink(path);
    return written;
}

static void put(const struct remote_link *link, struct remote_attempt *attempt)
{
    uint64_t unique;
    if (getrandom(&unique, sizeof unique, 0) != sizeof unique) {
        fail(attempt);
        return;
    }
    char name[32];
    snprintf(name, sizeof name, "partial:%016" PRIx64, unique);
    struct entry_path partial = path_of(link, name);
    if (write_new_file(link, partial.text, attempt) &&
        rename(partial.text, path_of(link, attempt->request->name).text) != 0) {
        bool anothers = errno == EPERM; /* in a sticky folder */
        fail(attempt);
        if (anothers)
            attempt->answer.outcome = REMOTE_UNFIT;
        unlink(partial.text);
    }
}

static void list(const struct remote_link *link, struct remote_attempt *attempt)
{
    DIR *folder = opendir(link->address->path);
    if (!folder) {
        if (errno != ENOENT)
            fail(attempt);
        return;
    }
    for (const struct dirent *entry; (entry = readdir(folder));) {
        file_name_list(link, entry->d_name, strlen(entry->d_name), &attempt->answer);
        lane_moved(link->lane, entry->d_reclen);
    }
    closedir(folder);
}

static void carry_out(const struct remote_link *link, struct remote_attempt *attempt)
{
    const char *name = attempt->request->name;
    switch (attempt->request->verb) {
    case VERB_GET:
        get(link, attempt);
        break;
    case VERB_PUT:
        put(link, attempt);
        break;
    case VERB_CREATE:
        write_new_file(link, path_of(link, name).text, attempt);
        break;
    case VERB_DELETE:
        if (unlink(path_of(link, name).text) != 0 && errno != ENOENT)
            fail(attempt);
        break;
    case VERB_LIST:
        list(link, attempt);
        break;
    case VERB_GET_HASH:
        attempt->answer.outcome = REMOTE_ABSENT;
        break;
    }
}

static void serve(struct remote_link *link)
{
    for (struct remote_attempt *attempt; (attempt = lane_take(link->lane));) {
        carry_out(link, attempt);
        lane_finish(link->lane, attempt);
    }
}

const struct backend folder_backend = {serve, .threads = 8, .ping_ms = 60000};
