/* The headers of an amd64 glibc serve i386 too, but for this list of the functions that always fail. qsym needs no such list. */
