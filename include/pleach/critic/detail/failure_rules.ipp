#pragma once

#include <pleach/critic/detail/failure_rules.hpp>
#include <pleach/detail/linkage.hpp>
#include <utility>
#include <vector>

namespace pleach {
namespace detail {

/// What a log says in so many words.
inline std::vector<failure_rule> rules_by_message() {
  return {
      {cause::hardware,
       "the device is faulty",
       {"uncorrectable ECC", "hipErrorECCNotCorrectable", "fallen off the bus", "Machine check",
        "reason :ECC", "RAM ECC failure"}},
      {cause::machine,
       "a leftover server holds the port",
       {"Address already in use", "EADDRINUSE"}},
      {cause::machine,
       "the disk has failed or is full",
       {"No space left on device", "Disk quota exceeded", "Read-only file system",
        "Stale file handle"}},
      {cause::machine,
       "no device is available",
       {"hipErrorNoDevice", "no ROCm-capable device", "no CUDA-capable device",
        "No HIP GPUs are available"}},
      {cause::implementation,
       "a sanitizer found a fault",
       {"ERROR: AddressSanitizer", "ERROR: LeakSanitizer", "WARNING: ThreadSanitizer",
        "WARNING: MemorySanitizer", "UndefinedBehaviorSanitizer"}},
      {cause::resources,
       "out of memory, so bound the sizes",
       {"hipErrorOutOfMemory", "cudaErrorMemoryAllocation", "MemoryError",
        "HSA_STATUS_ERROR_OUT_OF_RESOURCES", "OOMKilled", "out of memory", "std::bad_alloc",
        "Cannot allocate memory", "No available memory for the cache blocks",
        "Killed signal terminated program"}},
      {cause::resources,
       "the model and its cache do not fit, so change the share of memory or bound the sizes",
       {"larger than the available KV cache memory", "on startup is less than",
        "not enough GPU memory", "Not enough memory", "leave no GPU memory",
        "no room for the full KV pool"}},
      {cause::resources,
       "too large for the device, so use smaller blocks or tiles",
       {"register allocation failed", "ran out of registers", "local memory exceeded",
        "local memory limit exceeded", "local memory (", "too much shared data", "out of resource",
        "hipErrorLaunchOutOfResources", "too many resources requested",
        "hipErrorInvalidConfiguration", "invalid configuration argument"}},
      {cause::wrong_target,
       "built for another device",
       {"hipErrorNoBinaryForGpu", "no kernel image", "invalid device function",
        "HSA_STATUS_ERROR_INVALID_ISA", "needs target feature", "requires target feature",
        "target specific option mismatch"}},
      {cause::dependency,
       "a library or a build step is missing",
       {"undefined symbol", "undefined reference", "ImportError", "ModuleNotFoundError",
        "cannot open shared object", "cannot find -l", "command not found", "cannot start '",
        "bwrap: execvp", ".h: No such file", ".hpp: No such file", "' file not found"}},
      {cause::implementation,
       "a bad access, so check indices and shapes",
       {"illegal memory access", "ErrorIllegalAddress", "Memory access fault by GPU",
        "device-side assert", "Segmentation fault"}},
      {cause::implementation, "threads race", {"missing barrier"}},
      {cause::communication,
       "the ranks lost each other",
       {"NCCL timeout", "RCCL timeout", "NCCL error", "RCCL error", "ncclSystemError",
        "ncclRemoteError", "collective operation timeout"}},
      {cause::unsupported,
       "this shape, type or option is not supported",
       {"size mismatch", "not implemented for", "NotImplementedError", "is not supported",
        "hipErrorNotSupported", "must be divisible by", "static assertion failed",
        "static_assert failed", "error: #error", "unrecognized command-line option",
        "unrecognized arguments", "error: unknown argument"}},
  };
}

/// How the program ended, which decides only if its log does not.
inline std::vector<failure_rule> rules_by_ending() {
  return {
      {cause::hang, "a deadlock or a stuck kernel", {"reason :GPU Hang"}, {}, true},
      {cause::wrong_target, "an instruction that this processor lacks", {}, {4}},
      {cause::implementation, "a bad access, so check indices and shapes", {}, {7, 11}},
      {cause::resources, "killed, most likely for its memory", {}, {9}},
      {cause::machine, "ended from outside", {}, {1, 2, 15}},
      {cause::implementation,
       "it has an error",
       {"error:", "hipError", "Assertion", "Traceback (most recent call last)"},
       {6, 8}},
  };
}

}  // namespace detail

PLEACH_DETAIL_INLINE std::vector<detail::failure_rule> detail::default_failure_rules() {
  std::vector<detail::failure_rule> rules = detail::rules_by_message();
  for (detail::failure_rule& rule : detail::rules_by_ending()) rules.push_back(std::move(rule));
  return rules;
}

}  // namespace pleach
