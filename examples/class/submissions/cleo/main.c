/* Wrong on the large test, where the product overflows. */
#include <stdio.h>

int main(void)
{
	unsigned n;

	if (scanf("%u", &n) == 1)
		printf("%u\n", n * (n + 1) / 2);
}
