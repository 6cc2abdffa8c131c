/* The line to a real limb: requests of its connection, and what their answers tell of it. All comes
 * through `outside`, so it replays. Failures are as for struct limb_back_end. */
#pragma once

#include "world/dvv/limb.h"

/* The answer, in `arena`. It fails, and loses the limb, if the connection has dropped. */
const struct json *line_ask(struct limb *limb, struct arena *arena, const char *op,
                            const struct json *fields, struct error *err);

/* The same, and the limb's status becomes the answer's. */
const struct json *line_follow(struct limb *limb, struct arena *arena, const char *op,
                               const struct json *fields, struct error *err);

/* Starts to connect. */
bool line_open(struct limb *limb, struct error *err);

/* Ends the connection, also one that has dropped. In a rehearsal it only begins to. */
bool line_close(struct limb *limb, struct error *err);

/* Turns one of the limb's counts, such as "changes", into the driver's, which started earlier. */
size_t line_count(const struct limb *limb, const char *field, size_t by_the_limb);

/* How many times a person is known to have taken the host. */
const struct json *line_takes(const struct limb *limb);

/* Before a call: learns the time, who holds the leases, and of any head start. Returns the hosts
 * that must be left as they are, because a call that began ahead of its step has passed its gates
 * and is at work on them; NULL on failure. */
const struct json *line_begin_call(struct call *call, struct arena *arena, struct error *err);

/* Within a call: learns the time and who holds the limb's lease, once it is `at_ms` or a person has
 * come. */
bool line_tell_time(struct limb *limb, size_t at_ms, struct error *err);

/* In a rehearsal: says that the call would have to wait, and when to rehearse it again. */
void line_put_off(const struct limb *limb, size_t ms);
