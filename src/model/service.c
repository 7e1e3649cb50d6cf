#include "model/service.h"

#include "base/error.h"
#include "model/request.h"

static const char *name_or_variable(const char *name)
{
	const char *variable = secure_getenv("STINT_SUPERVISOR");

	return name ?: variable && *variable ? variable : NULL;
}

/* A socket that is left over, or another's to use, does not count. */
static bool system_is_reachable(void)
{
	AUTO_CLOSE int probe =
		access(SERVICE_SOCKET, W_OK) == 0 ? service_connect(SERVICE_SOCKET) : -1;

	return probe >= 0;
}

int service_choose(const char *name, const char **ret)
{
	const char *chosen = name_or_variable(name);

	/* In a Slurm job, boxes must stay within the allocation. */
	if (!chosen)
		chosen = geteuid() != 0 && !getenv("SLURM_JOB_ID") && system_is_reachable()
				 ? "system"
				 : "private";
	if (!streq(chosen, "private") && !streq(chosen, "system") && !strchr(chosen, '/'))
		return error_set(
			EINVAL,
			"%s: \"%.64s\" is neither private, system, nor a socket's path, which needs a slash",
			name ? "--supervisor" : "STINT_SUPERVISOR", chosen);
	*ret = streq(chosen, "private") ? NULL : streq(chosen, "system") ? SERVICE_SOCKET : chosen;
	return 0;
}

static int explain_unreachable(const char *path)
{
	const int code = errno;

	return error_set(
		code, "cannot reach stintd at %s: %s. %s", path, strerror(code),
		code == EACCES
			? "Join the socket's group, which is stint in the packages, and log in again"
			: "Start it with \"sudo systemctl enable --now stintd.socket\", from the package stint-daemon, or see stintd(8). Jobs run without it under --supervisor private");
}

int service_address(const char *path, struct sockaddr_un *ret)
{
	*ret = (struct sockaddr_un){.sun_family = AF_UNIX};
	if (strlen(path) >= sizeof ret->sun_path)
		return error_set(ENAMETOOLONG, "%s is longer than a socket's path can be", path);
	memcpy(ret->sun_path, path, strlen(path));
	return 0;
}

int service_connect(const char *path)
{
	AUTO_CLOSE int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	struct sockaddr_un address;
	struct ucred server;
	socklen_t size = sizeof server;
	int r = service_address(path, &address);

	if (r < 0)
		return r;
	if (connection < 0)
		return error_errno("cannot make a socket");
	if (TEMP_FAILURE_RETRY(connect(connection, (struct sockaddr *)&address, sizeof address)) <
		    0 ||
	    getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &server, &size) < 0)
		return explain_unreachable(path);
	/* Whoever listens gets the caller's files. In a user namespace, root is the overflow uid.
	 */
	if (server.uid != 0 && server.uid != 65534 && server.uid != geteuid())
		return error_set(EPERM, "%s is not stintd's: uid %u listens there", path,
				 server.uid);
	return fd_take(&connection);
}

int service_send(int connection, enum service_message type, const struct buffer *question)
{
	AUTO_BUFFER struct buffer all = {0};
	int r = buffer_check(question);

	buffer_put_u64(&all, SERVICE_VERSION);
	buffer_put(&all, question->data, question->size);
	if (r >= 0)
		r = buffer_check(&all);
	for (size_t at = 0; r >= 0 && at < all.size; at += SERVICE_PART_MAX)
		r = channel_send(connection, all.size - at > SERVICE_PART_MAX ? SERVICE_PART : type,
				 all.data + at, MIN(all.size - at, SERVICE_PART_MAX), NULL, 0);
	/* It has refused already, and its answer says why. */
	return r == -EPIPE ? 0 : r;
}

int service_receive(int connection, struct message *ret)
{
	int r = channel_receive(connection, ret);

	if (r == -EPIPE)
		return error_set(
			ECONNRESET,
			"stintd has died, and its boxes with it. Run the job again when it is back");
	return r >= 0 && ret->type == WIRE_FAILURE ? wire_failure(ret) : r;
}

int service_ask(const char *path, enum service_message type, const struct buffer *question,
		struct message *ret)
{
	AUTO_CLOSE int connection = service_connect(path);
	int r = connection < 0 ? connection : service_send(connection, type, question);

	return r < 0 ? r : service_receive(connection, ret);
}

static int ask(const char *name, enum service_message type, const struct buffer *question,
	       struct message *ret)
{
	const char *path;
	int r = service_choose(name_or_variable(name) ?: "system", &path);

	if (r >= 0 && !path)
		return error_set(
			EINVAL,
			"a private supervisor has only its own caller's jobs. Name a shared one with --supervisor");
	return r < 0 ? r : service_ask(path, type, question, ret);
}

int service_status(const char *name, struct buffer *ret_json)
{
	AUTO_MESSAGE struct message answer = {0};
	int r = ask(name, SERVICE_STATUS, &(struct buffer){0}, &answer);

	buffer_put(ret_json, answer.body.data, answer.body.size);
	return r < 0 ? r : buffer_check(ret_json);
}

int service_cancel(const char *name, uid_t tenant, uint64_t job)
{
	AUTO_BUFFER struct buffer question = {0};
	AUTO_MESSAGE struct message answer = {0};

	buffer_put_u64(&question, tenant);
	buffer_put_u64(&question, job);
	return ask(name, SERVICE_CANCEL, &question, &answer);
}
