/* Right. */
#include <stdio.h>

int main(void)
{
	unsigned long long n;

	if (scanf("%llu", &n) != 1)
		return 1;
	printf("%llu\n", n * (n + 1) / 2);
	return 0;
}
