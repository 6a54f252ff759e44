#include "driver/statuses.h"

#include "base/error.h"

rn_fault_kind rn_fault_kind_of(rein_status status) {
  switch (status) {
  case REIN_ERROR_ILLEGAL_ADDRESS:
  case REIN_ERROR_LAUNCH_TIMEOUT:
  case REIN_ERROR_ASSERT:
  case REIN_ERROR_HARDWARE_STACK_ERROR:
  case REIN_ERROR_ILLEGAL_INSTRUCTION:
  case REIN_ERROR_MISALIGNED_ADDRESS:
  case REIN_ERROR_INVALID_ADDRESS_SPACE:
  case REIN_ERROR_INVALID_PC:
  case REIN_ERROR_LAUNCH_FAILED:
  case REIN_ERROR_TENSOR_MEMORY_LEAK: return RN_KERNEL_FAULT;
  case REIN_ERROR_ECC_UNCORRECTABLE:
  case REIN_ERROR_CONTAINED:
  case REIN_ERROR_MPS_CLIENT_TERMINATED:
  case REIN_ERROR_EXTERNAL_DEVICE: return RN_SYSTEM_FAULT;
  default: return RN_NO_FAULT;
  }
}

static const struct {
  rein_status status;
  const char *remedy;
} remedies[] = {
    {REIN_ERROR_CALL_REQUIRES_NEWER_DRIVER, "upgrade the driver"},
    {REIN_ERROR_DEVICE_UNAVAILABLE,
     "end the process that has sole use of it, or allow sharing with `nvidia-smi -c DEFAULT`"},
    {REIN_ERROR_DEVICE_NOT_LICENSED, "check that nvidia-gridd reaches its licence server"},
    {REIN_ERROR_JIT_COMPILER_NOT_FOUND, "install the driver's libnvidia-ptxjitcompiler.so.1, in a "
                                        "container too, or load a cubin, which "
                                        "`rein link` makes of PTX"},
    {REIN_ERROR_JIT_COMPILATION_DISABLED, "unset CUDA_DISABLE_PTX_JIT, or load a cubin"},
    {REIN_ERROR_INSUFFICIENT_LOADER_VERSION, "upgrade the driver, or build with an older toolkit"},
    {REIN_ERROR_SYSTEM_NOT_READY,
     "on a machine with NVSwitch, start the nvidia-fabricmanager of the driver's own version"},
    {REIN_ERROR_SYSTEM_DRIVER_MISMATCH,
     "restart the machine after a driver update, and keep other copies of libcuda out of "
     "LD_LIBRARY_PATH"},
    {REIN_ERROR_COMPAT_NOT_SUPPORTED_ON_DEVICE,
     "remove the cuda-compat package, or take its folder out of LD_LIBRARY_PATH, and use the "
     "machine's own driver"},
    {REIN_ERROR_MPS_CONNECTION_FAILED,
     "start nvidia-cuda-mps-control, and check CUDA_MPS_PIPE_DIRECTORY; without MPS, unset that"},
    {REIN_ERROR_MPS_RPC_FAILURE, "read the MPS server's log, and restart it"},
    {REIN_ERROR_MPS_SERVER_NOT_READY, "try again once it has recovered"},
    {REIN_ERROR_MPS_MAX_CLIENTS_REACHED, "end another MPS client, or run fewer processes at once"},
    {REIN_ERROR_MPS_MAX_CONNECTIONS_REACHED,
     "lower CUDA_DEVICE_MAX_CONNECTIONS, or end another MPS client"},
    {REIN_ERROR_FABRIC_NOT_READY, "try again, and check nvidia-fabricmanager"},
};

void rn_error_append_status(rein_status status) {
  rn_error_append(" (status %d)", status);
  for (size_t i = 0; i < RN_COUNT(remedies); i++)
    if (remedies[i].status == status) rn_error_append("; %s", remedies[i].remedy);
}
