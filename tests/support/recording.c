#include "recording.h"

#include "support.h"

struct run *rival_start(void)
{
	struct run *rival =
		shell_start("cp $PAYLOAD secret; exec taskset -c %d ./secret spin", last_cpu());

	await_output(rival, "ready");
	return rival;
}

const char *picture_texts(const char *path)
{
	need_program("/usr/bin/python3");
	return shell_ok("/usr/bin/python3 -IS -X utf8 -c '\n"
			"import pyexpat, sys\n"
			"def start(name, attributes):\n"
			"    assert name in \"svg title g rect path circle text\".split(), name\n"
			"parser = pyexpat.ParserCreate()\n"
			"parser.buffer_text = True\n"
			"parser.StartElementHandler = start\n"
			"parser.CharacterDataHandler = print\n"
			"parser.ParseFile(sys.stdin.buffer)' <%s",
			path);
}
