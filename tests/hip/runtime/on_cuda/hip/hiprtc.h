// hiprtc on NVRTC. See hip_runtime_api.h.
#pragma once

#include <nvrtc.h>

#define hiprtcProgram nvrtcProgram
#define hiprtcResult nvrtcResult
#define HIPRTC_SUCCESS NVRTC_SUCCESS
#define hiprtcGetErrorString nvrtcGetErrorString
#define hiprtcCreateProgram nvrtcCreateProgram
#define hiprtcCompileProgram nvrtcCompileProgram
#define hiprtcDestroyProgram nvrtcDestroyProgram
#define hiprtcGetCodeSize nvrtcGetCUBINSize
#define hiprtcGetCode nvrtcGetCUBIN
#define hiprtcGetProgramLogSize nvrtcGetProgramLogSize
#define hiprtcGetProgramLog nvrtcGetProgramLog
