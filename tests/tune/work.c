/* work STEPS: a fixed amount of work, which takes longer where it has to share a CPU. */
#include <stdint.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
	uint64_t state = 1;

	for (uint64_t left = argc > 1 ? strtoull(argv[1], NULL, 10) : 0; left > 0; left--) {
		state *= state;
		__asm__ volatile("" : "+r"(state));
	}
	return 0;
}
