#include "daemon/cache/folder.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "common/base/util.h"

#define CLEAN_FILE DATA_FILE ".clean"
#define TAG_FILE "CACHEDIR.TAG"

enum { DESCRIPTION_SIZE = 128, LEAST_MARGIN = 128 << 10, MOST_MARGIN = 64 << 20 };

struct folder_path folder_path(const char *folder, const char *name)
{
    struct folder_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

static struct file_mark mark_of(const struct stat *file)
{
    return (struct file_mark){file->st_dev, file->st_ino, file->st_size, file->st_mtim.tv_sec,
                              file->st_mtim.tv_nsec};
}

struct file_mark folder_mark(const char *folder)
{
    struct stat file;
    bool found = stat(folder_path(folder, DATA_FILE).text, &file) == 0;
    return found ? mark_of(&file) : (struct file_mark){0};
}

struct file_mark file_mark(int fd)
{
    struct stat file;
    return fstat(fd, &file) == 0 ? mark_of(&file) : (struct file_mark){0};
}

static void write_text(const char *folder, const char *name, const char *text)
{
    struct folder_path path = folder_path(folder, name);
    FILE *file = fopen(path.text, "we");
    if (!file)
        return;
    fputs(text, file);
    if (fclose(file) != 0)
        unlink(path.text);
}

static bool describe_database(const char *folder, char text[DESCRIPTION_SIZE])
{
    struct stat file;
    return stat(folder_path(folder, DATA_FILE).text, &file) == 0 &&
           snprintf(text, DESCRIPTION_SIZE, "%ju %jd %jd.%09ld %jd.%09ld\n", (uintmax_t)file.st_ino,
                    (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec, file.st_mtim.tv_nsec,
                    (intmax_t)file.st_ctim.tv_sec, file.st_ctim.tv_nsec) > 0;
}

void folder_note_clean_stop(const char *folder)
{
    char text[DESCRIPTION_SIZE];
    if (describe_database(folder, text))
        write_text(folder, CLEAN_FILE, text);
}

bool folder_take_clean_note(const char *folder)
{
    char noted[DESCRIPTION_SIZE], actual[DESCRIPTION_SIZE];
    struct folder_path path = folder_path(folder, CLEAN_FILE);
    FILE *note = fopen(path.text, "re");
    if (!note)
        return false;
    bool matches = fgets(noted, sizeof noted, note) && describe_database(folder, actual) &&
                   strcmp(noted, actual) == 0;
    fclose(note);
    return unlink(path.text) == 0 && matches;
}

static bool belongs_in_cache(const char *name)
{
    static const char *const stems[] = {"data",   "lock",       "log",
                                        "socket", "statistics", "lost+found"};
    size_t length = strcspn(name, ".-");
    if (!length)
        return name[strspn(name, ".")] == '\0';
    for (size_t i = 0; i < COUNT_OF(stems); i++)
        if (strlen(stems[i]) == length && strncmp(name, stems[i], length) == 0)
            return true;
    return false;
}

static int is_foreign(const struct dirent *entry)
{
    return !belongs_in_cache(entry->d_name);
}

static bool holds_only_cache(const char *folder)
{
    struct dirent **foreign = NULL;
    int count = scandir(folder, &foreign, is_foreign, NULL);
    for (int i = 0; i < count; i++)
        free(foreign[i]);
    free(foreign);
    return count == 0;
}

/* Somebody who names a folder of their own files as the cache must not lose their backups. */
void folder_tag(const char *folder)
{
    if (access(folder_path(folder, TAG_FILE).text, F_OK) != 0 && holds_only_cache(folder))
        write_text(folder, TAG_FILE,
                   "Signature: 8a477f597d28d172789f06886806bc55\n"
                   "# xsched keeps a cache here, which a backup can leave out.\n");
}

/* The margin is for the log, for other programs, and for the pages that evicting needs. */
int64_t folder_room(const char *folder, uint64_t most)
{
    struct statvfs disk;
    if (statvfs(folder, &disk) != 0 || !disk.f_blocks) /* some file systems give no sizes */
        return (int64_t)most;
    int64_t margin = (int64_t)(disk.f_blocks / 32 * disk.f_frsize);
    margin = max_i64(min_i64(margin, MOST_MARGIN), LEAST_MARGIN);
    int64_t room = (int64_t)(disk.f_bavail * disk.f_frsize) - margin;
    return max_i64(min_i64(room, (int64_t)most), 0);
}
