/* Preloaded, it adds the seconds in the file $CLOCK_OFFSET to the wall clock. libfaketime breaks Python's sleep. */
#define _GNU_SOURCE
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

static long offset(void) {
    long seconds = 0;
    const char *path = getenv("CLOCK_OFFSET");
    FILE *file = path ? fopen(path, "re") : NULL;
    if (file) {
        if (fscanf(file, "%ld", &seconds) != 1) seconds = 0;
        fclose(file);
    }
    return seconds;
}

int clock_gettime(clockid_t clock, struct timespec *moment) {
    int failed = syscall(SYS_clock_gettime, clock, moment);
    if (!failed && clock == CLOCK_REALTIME) moment->tv_sec += offset();
    return failed;
}

/* SQLite's clock. */
int gettimeofday(struct timeval *restrict moment, void *restrict zone) {
    int failed = syscall(SYS_gettimeofday, moment, zone);
    if (!failed) moment->tv_sec += offset();
    return failed;
}
