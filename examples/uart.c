/* A serial port on a Cortex-M. Its handler fills a ring, and the main loop empties it. */
#include <assert.h>
#include <stdint.h>

#define STATUS (*(volatile uint32_t *)0x40011000)
#define DATA (*(volatile uint32_t *)0x40011004)
enum { HAS_BYTE = 1 << 5, SIZE = 4 };

static uint8_t ring[SIZE];
static volatile unsigned head, tail, count;

void UART_IRQHandler(void)
{
	if (STATUS & HAS_BYTE && count < SIZE) {
		ring[head++ % SIZE] = DATA;
		count++;
	}
}

static void mask(void) { __asm__ volatile("cpsid i"); }
static void unmask(void) { __asm__ volatile("cpsie i"); }

int main(void)
{
	while (count == 0)
		__asm__ volatile("wfi");
	int byte = ring[tail++ % SIZE];
	count--;

	mask();
	assert(count == head - tail);
	unmask();
	return byte;
}
