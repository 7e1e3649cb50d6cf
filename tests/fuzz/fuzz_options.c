/* Each line of the input is one argument of `stint run`. */
#include "base/strv.h"
#include "cli/arguments.h"
#include "fuzz.h"
#include "model/spec.h"

static void check_travel(const struct stint_spec *spec)
{
	AUTO_BUFFER struct buffer sent = {0};
	AUTO_BUFFER struct buffer again = {0};
	struct stint_spec got;
	struct reader from;

	spec_pack(spec, &sent);
	from = reader_of(&sent);
	spec_unpack(&from, &got);
	assert(reader_finish(&from) == 0 && spec_check(&got) == 0);
	spec_pack(&got, &again);
	assert(again.size == sent.size && memcmp(again.data, sent.data, sent.size) == 0);
	spec_unpacked_free(&got);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct stint_spec spec = STINT_INIT(stint_spec);
	const struct usage usage = {
		"stint run", "COMMAND", "",
		.sets = (const struct option_set[]){{spec_options, &spec}, {0}}};
	AUTO_FREE char *text = fuzz_text(data, size);
	AUTO_STRV char **words = NULL;

	strv_append(&words, "run");
	for (char *rest = text; rest;)
		strv_append(&words, strsep(&rest, "\n"));
	if (arguments_parse(&usage, (int)strv_length(strv_const(words)), words) > 0 &&
	    spec_check(&spec) == 0)
		check_travel(&spec);
	options_free(spec_options, &spec);
	return 0;
}
