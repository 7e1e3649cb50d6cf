/* examples/decode_png.c, on the files that it writes itself. */
#include "support/support.h"

TEST(a_folder_of_png_files_is_decoded_but_for_a_bomb_and_a_truncated_one)
{
	const char *source = getenv("STINT_TEST_SOURCE"), *out;

	skip_unless(source, "needs the source tree");
	skip_unless(!*shell("ldd $BUILD/lib/libstint.so | grep asan")->out,
		    "a sanitized library needs a sanitized host");
	need_cgroup("memory");
	shell_ok("gcc -std=c11 -Wall -Wextra -Wpedantic -Werror -I$BUILD/include -o decode_png "
		 "%s/examples/decode_png.c -L$BUILD/lib -Wl,-rpath,$BUILD/lib -lstint -lpng",
		 source);
	out = shell_ok("./decode_png --samples images && ./decode_png images");
	expect_contains(out, "left out 2-bomb.png: memory");
	expect_contains(out, "left out 5-truncated.png: failed");
	for (int i = 0; i < 10; i++)
		expect_contains(out,
				format("  %d.png: red at the centre is %.2f\n", i, i * 25 / 255.));
	file_write("out", out);
	expect_equal(shell_ok("grep batch out"), "a batch of 4\na batch of 4\na batch of 2\n");
}

int main(void)
{
	return tests_main();
}
