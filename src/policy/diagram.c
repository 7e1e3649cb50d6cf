#include "policy/diagram.h"

#include "base/error.h"

static int intern(struct diagram *diagram, struct node node)
{
	for (int i = diagram->count - 1; i >= 0 && !diagram->full; i--)
		if (memcmp(&diagram->nodes[i], &node, sizeof node) == 0)
			return i;
	if (diagram->count == DIAGRAM_MAX) {
		diagram->full = true;
		return 0;
	}
	diagram->nodes[diagram->count] = node;
	return diagram->count++;
}

int diagram_action(struct diagram *diagram, uint32_t action)
{
	return intern(diagram, (struct node){.operation = BPF_RET, .operand = action});
}

int diagram_test(struct diagram *diagram, struct word word, uint32_t operation, uint32_t operand,
		 int yes, int no)
{
	if (yes == no)
		return yes;
	return intern(diagram, (struct node){operation, operand, word, yes, no});
}

/*
 * The program is written from its end, so that the distance of each jump is known. An address is
 * the number of instructions from there to the end, itself included.
 */
struct emitter {
	const struct node *nodes;
	struct sock_filter code[BPF_MAXINSNS];
	size_t length;
	struct placement {
		bool used;
		bool needs_load;
		/* Where to enter it: [0] to load its word, [1] with that word loaded. */
		size_t address[2];
	} placed[DIAGRAM_MAX];
};

static size_t put(struct emitter *emitter, struct sock_filter instruction)
{
	if (++emitter->length <= BPF_MAXINSNS)
		emitter->code[BPF_MAXINSNS - emitter->length] = instruction;
	return emitter->length;
}

static bool same_word(const struct node *a, const struct node *b)
{
	return a->word.offset == b->word.offset && a->word.mask == b->word.mask;
}

static void mark_child(struct emitter *emitter, const struct node *parent, int child)
{
	emitter->placed[child].used = true;
	emitter->placed[child].needs_load |= !same_word(parent, &emitter->nodes[child]);
}

/* A comparison jumps at most 255 instructions, one of which may be the other branch's relay. */
static size_t reach_child(struct emitter *emitter, const struct node *parent, int child)
{
	size_t *address =
		&emitter->placed[child].address[same_word(parent, &emitter->nodes[child])];
	size_t distance = emitter->length - *address;

	if (distance >= UINT8_MAX)
		*address = put(emitter, (struct sock_filter)BPF_STMT(BPF_JMP | BPF_JA, distance));
	return *address;
}

static void emit_node(struct emitter *emitter, const struct node *node, struct placement *placed)
{
	size_t yes, no;

	if (node->operation == BPF_RET) {
		placed->address[0] = placed->address[1] =
			put(emitter, (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, node->operand));
		return;
	}
	yes = reach_child(emitter, node, node->yes);
	no = reach_child(emitter, node, node->no);
	placed->address[1] =
		put(emitter,
		    (struct sock_filter)BPF_JUMP(BPF_JMP | node->operation | BPF_K, node->operand,
						 emitter->length - yes, emitter->length - no));
	if (!placed->needs_load)
		return;
	if (node->word.mask != UINT32_MAX)
		put(emitter,
		    (struct sock_filter)BPF_STMT(BPF_ALU | BPF_AND | BPF_K, node->word.mask));
	placed->address[0] = put(
		emitter, (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, node->word.offset));
}

int diagram_emit(const struct diagram *diagram, int root, struct buffer *to)
{
	AUTO_FREE struct emitter *emitter = calloc(1, sizeof *emitter);

	if (!emitter)
		return error_no_memory();
	emitter->nodes = diagram->nodes;
	emitter->placed[root] = (struct placement){.used = true, .needs_load = true};
	for (int i = root; i >= 0; i--) {
		const struct node *node = &diagram->nodes[i];

		if (emitter->placed[i].used && node->operation != BPF_RET) {
			mark_child(emitter, node, node->yes);
			mark_child(emitter, node, node->no);
		}
	}
	for (int i = 0; i <= root; i++)
		if (emitter->placed[i].used)
			emit_node(emitter, &diagram->nodes[i], &emitter->placed[i]);

	if (diagram->full || emitter->length > BPF_MAXINSNS)
		return error_set(
			E2BIG,
			"the filter needs more than the kernel's %d instructions; use fewer argument rules",
			BPF_MAXINSNS);
	buffer_put_u64(to, emitter->length);
	buffer_put(to, emitter->code + BPF_MAXINSNS - emitter->length,
		   emitter->length * sizeof *emitter->code);
	return 0;
}
