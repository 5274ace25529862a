/* A function whose name starts with `ok` is safe after any calls. Each other one has a fault. */
#include <stdlib.h>

static unsigned char recent[8], cursor;

void ok_remember(unsigned char value) {
    recent[cursor] = value;
    cursor = (cursor + 1) % 8;
}

static int slots[100];
static unsigned depth;

void ok_push(int value) {
    if (depth < 100) slots[depth++] = value;
}

int ok_pop(void) { return depth ? slots[--depth] : 0; }

static struct job { struct job *next; } *jobs;

void ok_add_job(void) {
    struct job *job = malloc(sizeof *job);
    if (job) job->next = jobs, jobs = job;
}

void ok_drop_job(void) {
    struct job *job = jobs;
    if (job) jobs = job->next, free(job);
}

static int log_entries[50], logged;

void bad_log(int value) { log_entries[logged++] = value; }

static unsigned char wide;

void ok_widen(void) { wide = 1; }

int bad_lookup(unsigned char at) {
    static const int table[16];
    return table[at & (wide ? 31 : 15)];
}
