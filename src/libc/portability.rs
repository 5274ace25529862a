//! Which of the prelude's exports suit which target. The prelude is compiled once, with amd64's types and glibc's
//! constants. An export suits a target that has the same layouts and values, or whose own the prelude asks for.

use crate::target::{Architecture, System, Target};

const OWN_PREFIXES: [&str; 4] = ["__qsym_", "qsym.", "klee_", "rt."];

/// These share only bytes, `int`s and the target's own words with the program, and constants that all libraries have.
const EVERYWHERE: &str = "
    __errno_location _ctype_ __powisf2 __powidf2 posix_memalign qsort bsearch clock difftime sleep usleep
    strdup strndup asprintf vasprintf strtok strtok_r strsep memccpy strlcat strxfrm dirname __xpg_basename
    isalnum isalpha isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit isascii toascii
    rand srand random srandom getentropy arc4random arc4random_buf arc4random_uniform
    environ getenv secure_getenv setenv unsetenv putenv clearenv
    getopt __posix_getopt getopt_long optarg optind opterr optopt
    perror __xpg_strerror_r warn warnx err errx vwarn vwarnx verr verrx
    stdin stdout stderr fopen fdopen freopen tmpfile fmemopen open_memstream fclose fflush fflush_unlocked
    setvbuf setbuffer setlinebuf dprintf vdprintf fseek fseeko ftell ftello rewind flockfile funlockfile ftrylockfile
    fgetc getc getchar ungetc fread fgets gets getline getdelim __getdelim feof ferror fileno clearerr
    fgetc_unlocked getc_unlocked getchar_unlocked fread_unlocked fgets_unlocked
    feof_unlocked ferror_unlocked fileno_unlocked clearerr_unlocked
    scanf fscanf sscanf vscanf vfscanf vsscanf wscanf fwscanf swscanf vwscanf vfwscanf vswscanf
    read write pread pwrite lseek close dup dup2 pipe isatty fsync ftruncate truncate creat mkstemp mkdtemp
    remove rename unlink rmdir mkdir chdir getcwd access getpid
    wcslen wcsnlen wcscpy wcsncpy wcscat wcsncat wcsdup wcscmp wcsncmp wcscoll wcschr wcsrchr wcsspn wcscspn
    wcspbrk wcsstr wmemcpy wmemmove wmemset wmemcmp wmemchr";

/// These also need glibc's or Linux's constants, or a struct that is the same at both widths.
const ANY_LINUX: &str = "
    __ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc basename fnmatch qsort_r getrandom strerror_r strsignal
    error error_at_line error_message_count program_invocation_name program_invocation_short_name
    syslog vsyslog openlog closelog setlogmask setlocale nl_langinfo tzset
    setbuf _IO_getc fopen64 freopen64 tmpfile64 fseeko64 ftello64 fgetpos64 fsetpos64
    __fpending __flbf __freadable __fwritable __freading __fwriting _flushlbf __fsetlocking
    open open64 openat openat64 creat64 mkstemp64 mkstemps mkostemp fcntl fcntl64 flock lockf dup3 pipe2 getdtablesize
    lseek64 pread64 pwrite64 truncate64 ftruncate64 sendfile64 fdatasync sync posix_fadvise
    umask mkdirat mkfifo link linkat symlink symlinkat readlink readlinkat unlinkat renameat fchdir chroot realpath
    chmod fchmod fchmodat chown fchown lchown fchownat faccessat gnu_dev_major gnu_dev_minor gnu_dev_makedev
    opendir fdopendir readdir64 getdents64 dirfd telldir seekdir rewinddir closedir mmap mmap64 munmap mprotect
    raise signal __sysv_signal kill killpg alarm pause sigprocmask pthread_sigmask
    sigemptyset sigfillset sigaddset sigdelset sigismember
    fork vfork daemon wait waitpid system popen pclose getppid getpgrp getpgid getsid setsid setpgid
    getuid geteuid getgid getegid setuid seteuid setgid setegid setgroups getlogin
    getpagesize sysconf pathconf fpathconf getpriority setpriority nice sched_yield getrlimit64 setrlimit64
    gethostname sethostname uname ttyname tcgetattr tcsetattr tcflush tcdrain
    cfgetispeed cfgetospeed cfsetispeed cfsetospeed cfsetspeed cfmakeraw
    socket socketpair bind listen accept accept4 connect shutdown getsockname getpeername recv recvfrom send sendto
    poll epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    pthread_key_create pthread_key_delete pthread_setspecific pthread_getspecific pthread_self pthread_equal
    pthread_once __ctype_get_mb_cur_max mbsinit mbrtowc wcrtomb mbrlen __mbrlen mbtowc mblen wctomb btowc wctob
    mbstowcs wcstombs wcscasecmp wcsncasecmp towupper towlower wcwidth wcswidth wctype iswctype
    iswalpha iswalnum iswupper iswlower iswspace iswblank iswcntrl iswprint iswgraph iswpunct iswdigit iswxdigit
    fwide fgetwc getwc getwchar ungetwc fgetws fputwc putwc putwchar fputws";

/// Apple has glibc's `struct tm`, `struct timespec` and `struct iovec`, and its widths.
const APPLE: &str = "
    time nanosleep gettimeofday tzset gmtime gmtime_r localtime localtime_r timegm mktime strftime strptime
    asctime asctime_r ctime ctime_r fgetpos fsetpos readv writev wcstok wcstol wcstoul wcstoll wcstoull wcstod";

/// The `time_t` of newlib and picolibc has 64 bits on every machine.
const BARE: &str = "time";

/// `localeconv` gives the `CHAR_MAX` of a signed `char`. The others pass a struct by value, as each machine does in
/// its own way.
const NOT_ON_64_BIT_LINUX: &str = "localeconv div ldiv lldiv imaxdiv inet_ntoa";

/// Whether the prelude's function or variable of this name has the interface that the target's headers declare.
pub fn is_portable(name: &str, target: &Target) -> bool {
    if target.architecture == Architecture::Amd64 || OWN_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
        return true;
    }
    let plain = name.strip_prefix("__isoc99_").or(name.strip_prefix("__isoc23_")).unwrap_or(name);
    let is_in = |list: &str| list.split_whitespace().any(|listed| listed == plain);
    match target.system {
        System::Linux if target.pointer_bytes() == 8 => !is_in(NOT_ON_64_BIT_LINUX),
        System::Linux => is_in(EVERYWHERE) || is_in(ANY_LINUX),
        System::Apple => is_in(EVERYWHERE) || is_in(APPLE),
        System::Bare => is_in(EVERYWHERE) || is_in(BARE),
    }
}

/// The arguments of a signed type as wide as a `long`, which must keep their sign if they are passed in 32 bits.
pub fn signed_long_positions(name: &str) -> &'static [usize] {
    match name {
        "fseek" | "fseeko" | "lseek" | "truncate" | "ftruncate" | "seekdir" => &[1],
        "lockf" => &[2],
        "pread" | "pwrite" => &[3],
        "mmap" => &[5],
        "difftime" => &[0, 1],
        "posix_fadvise" => &[1, 2],
        _ => &[],
    }
}
