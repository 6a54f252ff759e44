#include "cpu/instructions/families.h"

#include "cpu/execute/access.h"
#include "cpu/execute/schedule.h"
#include "cpu/instructions/call.h"
#include "cpu/instructions/device_runtime.h"
#include "cpu/instructions/memory.h"
#include "cpu/instructions/special.h"
#include "cpu/instructions/system.h"

#define FAMILY(name) extern const rn_family rn_##name##_family;
#include "cpu/instructions/families.def"
#undef FAMILY

#define FAMILY(name) &rn_##name##_family,
static const rn_family *const families[] = {
#include "cpu/instructions/families.def"
    NULL};

const rn_instruction_set rn_ptx_instruction_set = {
    .families = families,
    .system_calls = rn_system_calls,
    .device_runtime = rn_device_runtime,
    .read_special = rn_read_special,
    .emit_prologue = rn_emit_prologue,
    .emit_return = rn_emit_return,
    .emit_load = rn_emit_load,
    .jump = rn_op_jump,
    .shared_address = rn_op_shared_address,
};
