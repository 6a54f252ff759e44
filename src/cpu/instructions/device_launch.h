/* The device runtime's functions that queue work, and its streams and events. execute/nested.h says
 * why those are no more than handles. */
#ifndef RN_CPU_INSTRUCTIONS_DEVICE_LAUNCH_H
#define RN_CPU_INSTRUCTIONS_DEVICE_LAUNCH_H

#include "cpu/ir/code.h"

rn_step_fn rn_get_parameter_buffer, rn_get_parameter_buffer_for_launch, rn_launch_device,
    rn_launch_from_buffer, rn_wait_for_children, rn_create_stream, rn_destroy_stream,
    rn_create_event, rn_destroy_event, rn_record_event, rn_wait_for_event, rn_queue_copy,
    rn_queue_copy_2d, rn_queue_copy_3d, rn_queue_fill, rn_queue_fill_2d, rn_queue_fill_3d;

#endif
