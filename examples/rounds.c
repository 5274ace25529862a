#include <assert.h>

unsigned transfer(unsigned stock) {
    unsigned left = stock, moved = 0;
    while (left > 0) {
        left--;
        moved++;
    }
    assert(moved == stock);
    return moved;
}

int average(unsigned days) {
    unsigned total = 1;
    for (unsigned day = 0; day < days; day++)
        total += 3;
    return 100 / (total - 3000001);
}
