// The few HIP calls that pleach makes, on CUDA's runtime, so that the device tests can run on an
// NVIDIA GPU. It says nothing about AMD's runtime, and is for these tests alone.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstdio>

using hipError_t = cudaError_t;
using hipStream_t = cudaStream_t;
using hipEvent_t = cudaEvent_t;
using hipModule_t = CUmodule;
using hipFunction_t = CUfunction;
struct hipDeviceProp_t {
  char gcnArchName[32];
};

#define hipSuccess cudaSuccess
#define hipErrorNoDevice cudaErrorNoDevice
#define hipMemcpyHostToDevice cudaMemcpyHostToDevice
#define hipMemcpyDeviceToHost cudaMemcpyDeviceToHost
#define hipGetDeviceCount cudaGetDeviceCount
#define hipGetDevice cudaGetDevice
#define hipGetErrorName cudaGetErrorName
#define hipGetErrorString cudaGetErrorString
#define hipMalloc cudaMalloc
#define hipFree cudaFree
#define hipMemcpyAsync cudaMemcpyAsync
#define hipMemsetAsync cudaMemsetAsync
#define hipDeviceSynchronize cudaDeviceSynchronize
#define hipStreamSynchronize cudaStreamSynchronize
#define hipEventDefault cudaEventDefault
#define hipEventCreateWithFlags cudaEventCreateWithFlags
#define hipEventDestroy cudaEventDestroy
#define hipEventRecord cudaEventRecord
#define hipEventSynchronize cudaEventSynchronize
#define hipEventElapsedTime cudaEventElapsedTime
#define HIP_LAUNCH_PARAM_BUFFER_POINTER CU_LAUNCH_PARAM_BUFFER_POINTER
#define HIP_LAUNCH_PARAM_BUFFER_SIZE CU_LAUNCH_PARAM_BUFFER_SIZE
#define HIP_LAUNCH_PARAM_END CU_LAUNCH_PARAM_END

// The driver's codes are the runtime's, as far as these calls go.
inline hipError_t hipModuleLoadData(hipModule_t* m, const void* image) {
  return hipError_t(cuModuleLoadData(m, image));
}
inline hipError_t hipModuleUnload(hipModule_t m) { return hipError_t(cuModuleUnload(m)); }
inline hipError_t hipModuleGetFunction(hipFunction_t* f, hipModule_t m, const char* name) {
  return hipError_t(cuModuleGetFunction(f, m, name));
}
template <class... Arguments>
hipError_t hipModuleLaunchKernel(Arguments... each) {
  return hipError_t(cuLaunchKernel(each...));
}

inline hipError_t hipGetDeviceProperties(hipDeviceProp_t* out, int device) {
  cudaDeviceProp p{};
  const hipError_t status = cudaGetDeviceProperties(&p, device);
  std::snprintf(out->gcnArchName, sizeof out->gcnArchName, "sm_%d%d", p.major, p.minor);
  return status;
}
