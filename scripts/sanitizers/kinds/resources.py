"""Streams, descriptors and locks that are used in the wrong state."""

import re

from ..native import ADDRESS, FORTIFY
from .registry import NO_SANITIZER, family, kind


def open_stream(f) -> str:
    f.add("FILE *stream = " + f.choose("tmpfile();", 'fopen("/dev/null", "r+");'))
    return f.route("stream", "FILE")


@kind(ADDRESS)
def stream_closed_twice(f):
    f.add(f"fclose({open_stream(f)});\n<[ => fclose(stream);]>")


@kind(NO_SANITIZER)
def stream_used_after_close(f):
    use = f.choose("fputc(65, {})", "fgetc({})", "ftell({})", 'fprintf({}, "%d", 1)').format(open_stream(f))
    f.add(f"<[ => fclose(stream);]>\nmix({use});\n<[fclose(stream); => ]>")


@kind(ADDRESS)
def stream_that_did_not_open_used(f):
    f.add(f'FILE *stream = fopen(<["/dev/null" => {f.letters(12)}]>, "r");')
    f.add(f"mix({f.choose('fgetc', 'ftell', 'feof')}({f.route('stream', 'FILE')}));\nfclose(stream);")


@kind(NO_SANITIZER)
def stream_lost(f):
    f.add(f"mix(ftell({open_stream(f)}));\n<[fclose(stream); => ]>")


@kind(NO_SANITIZER)
def buffer_of_stream_freed(f):
    stream = open_stream(f)
    f.add(f"char *buffer = malloc(256);\nsetvbuf({stream}, buffer, _IOFBF, 256);\n<[ => free(buffer);]>")
    f.add(f"fputs({f.letters(f.count)}, stream);\nfclose(stream);\n<[free(buffer); => ]>")


@kind(NO_SANITIZER)
def descriptor_lost(f):
    f.add('int file = open("/dev/null", O_RDWR);\nmix(write(file, "a", 1));\n<[close(file); => ]>')


@kind(NO_SANITIZER)
def descriptor_closed_twice(f):
    f.add('int file = open("/dev/null", O_RDWR);\nclose(file);\n<[ => close(file);]>')


@kind(NO_SANITIZER)
def descriptor_used_after_close(f):
    use = f.choose("read(file, &(char){0}, 1)", 'write(file, "a", 1)')
    f.add(f'int file = open("/dev/null", O_RDWR);\n<[ => close(file);]>\nmix({use});\n<[close(file); => ]>')


@kind(FORTIFY)
def file_created_without_mode(f):
    name = f.letters(10)
    # With flags that it knows, gcc refuses the program.
    f.add("volatile int flags = O_CREAT | O_WRONLY;")
    f.add(f"int file = open({name}, flags<[, 0600 => ]>);\nmix(close(file));\nunlink({name});")


@family(
    NO_SANITIZER,
    {
        "locked-twice": "lock <[unlock => ]> lock unlock",
        "unlocked-twice": "lock unlock <[lock => ]> unlock",
        "destroyed-while-locked": "lock <[unlock => ]> destroy",
        "locked-when-destroyed": "<[ => destroy]> lock unlock",
    },
)
def mutex(f, row):
    f.add(f"{f.choose('', 'static ')}pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;")
    mutex = f.route("&mutex", "pthread_mutex_t")
    f.add(re.sub(r"[a-z]+", lambda step: f"pthread_mutex_{step[0]}({mutex});\n", row))


@kind(NO_SANITIZER)
def write_lock_taken_under_read_lock(f):
    f.add("pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;")
    lock = f.route("&lock", "pthread_rwlock_t")
    f.add(f"pthread_rwlock_rdlock({lock});\npthread_rwlock_<[rdlock => wrlock]>(&lock);")
    f.add("pthread_rwlock_unlock(&lock);\npthread_rwlock_unlock(&lock);")


@kind(NO_SANITIZER)
def freed_mutex_locked(f):
    f.add("pthread_mutex_t *mutex = malloc(sizeof *mutex);\npthread_mutex_init(mutex, 0);\n<[ => free(mutex);]>")
    f.add(f"pthread_mutex_lock({f.route('mutex', 'pthread_mutex_t')});")
    f.add("pthread_mutex_unlock(mutex);\n<[free(mutex); => ]>")
