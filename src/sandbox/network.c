#include "sandbox/network.h"

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include "base/error.h"
#include "base/io.h"

#define UNREADABLE UINT64_MAX

static int make_network(void)
{
	struct ifreq request = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK};
	AUTO_CLOSE int any = -1;

	if (unshare(CLONE_NEWNET) < 0)
		return error_errno("cannot make the box's namespaces");
	any = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
	if (any < 0 || ioctl(any, SIOCSIFFLAGS, &request) < 0)
		return error_errno("cannot raise the box's loopback");
	return 0;
}

/* A line counts too, since a list may have no number in it. */
static uint64_t add_up(const char *text)
{
	uint64_t sum = 0, number = 0;

	for (; *text; text++)
		if (*text >= '0' && *text <= '9') {
			number = 10 * number + (uint64_t)(*text - '0');
		} else {
			sum += number + (*text == '\n');
			number = 0;
		}
	return sum + number;
}

/*
 * Whatever a box can leave here raises one of these: a socket that it handed out, a packet and all
 * that follows from one, a failed attempt to send, or a flow label. None can be lowered.
 */
static uint64_t count_marks(int proc)
{
	static const char *const files[] = {"dev", "snmp", "snmp6", "netstat", "ip6_flowlabel"};
	AUTO_CLOSE int net = openat(proc, "self/net", O_PATH | O_DIRECTORY | O_CLOEXEC);
	char text[16 * KIB];
	uint64_t marks;

	/* The other lines are of the whole host. */
	if (net < 0 || io_read_text_at(net, "sockstat", text, sizeof "sockets: used 0\n") < 0)
		return UNREADABLE;
	marks = add_up(text);
	for (size_t i = 0; i < LENGTH(files); i++) {
		int r = io_read_text_at(net, files[i], text, sizeof text);

		/* A kernel may lack IPv6. */
		if (r < 0 && r != -ENOENT)
			return UNREADABLE;
		marks += r < 0 ? 0 : add_up(text);
	}
	return marks;
}

int network_enter(struct network *used, int proc)
{
	int r;

	if (!used)
		return make_network();
	if (used->namespace >= 0 && used->marks != UNREADABLE &&
	    setns(used->namespace, CLONE_NEWNET) == 0 && count_marks(proc) == used->marks)
		return 0;
	fd_close(&used->namespace);
	r = make_network();
	if (r < 0)
		return r;
	used->namespace = openat(proc, "self/ns/net", O_RDONLY | O_CLOEXEC);
	used->marks = count_marks(proc);
	return 0;
}
