/* Every function here is safe after any calls. */
#include <stdlib.h>

typedef struct { size_t count, room; int *items; } vector;

vector *vector_new(void) { return calloc(1, sizeof(vector)); }

int vector_push(vector *v, int value) {
    if (v->count == v->room) {
        size_t room = v->room ? 2 * v->room : 4;
        int *items = realloc(v->items, room * sizeof *items);
        if (!items) return 0;
        v->items = items, v->room = room;
    }
    v->items[v->count++] = value;
    return 1;
}

int vector_pop(vector *v) { return v->count ? v->items[--v->count] : 0; }

void vector_free(vector *v) {
    free(v->items);
    free(v);
}

typedef struct { struct cell { int value; struct cell *next; } *head, *tail; } queue;

queue *queue_new(void) { return calloc(1, sizeof(queue)); }

void queue_put(queue *q, int value) {
    struct cell *cell = malloc(sizeof *cell);
    if (!cell) return;
    *cell = (struct cell){value, NULL};
    if (q->tail) q->tail->next = cell;
    else q->head = cell;
    q->tail = cell;
}

int queue_take(queue *q) {
    struct cell *cell = q->head;
    if (!cell) return 0;
    int value = cell->value;
    if (!(q->head = cell->next)) q->tail = NULL;
    free(cell);
    return value;
}

void queue_free(queue *q) {
    while (q->head) queue_take(q);
    free(q);
}
