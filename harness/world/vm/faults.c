/* A drop ends every session, and a power cut every VM too. The notes `lost` and `cut` keep which.
 */
#include "world/vm/vm.h"

static void strike(struct call *call, enum fault fault)
{
    const struct json *cause = json_string(call->arena, fault_name(fault));

    JSON_EACH (it, STATE(call, "views"))
        state_note(call->editor, POINTER("lost", "view", it.key), cause);
    JSON_EACH (it, STATE(call, "sessions")) {
        state_note(call->editor, POINTER("lost", "session", it.key), cause);
        vm_end_session(call, it.key);
    }
    JSON_EACH (it, fault == FAULT_POWER_OFF ? STATE(call, "vms") : NULL) {
        if (text_equal(json_get_text(it.value, "power"), "on"))
            state_note(call->editor, POINTER("lost", "vm", it.key), cause);
        state_set(call->editor, POINTER("vms", it.key, "power"), json_string(call->arena, "off"));
    }
}

static bool caused(struct call *call, const struct json *refusal, enum fault fault)
{
    static const char *const things[] = { "session", "view", "vm" };

    (void)refusal;
    for (size_t i = 0; i < COUNT_OF(things); i++) {
        if (text_equal(json_text(NOTE(call, "lost", things[i], call_arg(call, things[i]))),
                       fault_name(fault)))
            return true;
    }
    return false;
}

const struct fault_ops vm_fault_ops = { FAULTS_OF_MACHINES, strike, caused };
