// A stand-in for NVIDIA's driver and cuBLAS that computes nothing. It refuses what they would: a kernel that its
// module lacks, a launch beyond CUDA's limits, memory that is not allocated, and a thread with no context.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_CONTEXT = 201, NOT_FOUND = 500 };
typedef uint64_t address;

static __thread void *context;

int cuCtxSetCurrent(void *current) {
  context = current;
  return SUCCESS;
}

static int allow(int sound) { return !context ? INVALID_CONTEXT : sound ? SUCCESS : INVALID_VALUE; }

// Memory is only counted. An address is a block's number above an offset.
enum { OFFSET_BITS = 40, FIRST_BLOCK = 1 << 8, BLOCKS = 1 << 16 };
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static uint64_t sizes[BLOCKS], used;

static int is_address(address at) { return at >> OFFSET_BITS >= FIRST_BLOCK && at >> OFFSET_BITS < BLOCKS; }
static int holds(address at, uint64_t bytes) { return is_address(at) && at % (1ULL << OFFSET_BITS) + bytes <= sizes[at >> OFFSET_BITS]; }
static uint64_t capacity(void) { return strtoull(getenv("DRY_RUN_MIB"), NULL, 10) << 20; }

int cuMemAlloc_v2(address *at, uint64_t bytes) {
  pthread_mutex_lock(&mutex);
  uint64_t block = FIRST_BLOCK;
  while (block < BLOCKS && sizes[block]) block++;
  int status = used + bytes > capacity() ? OUT_OF_MEMORY : allow(block < BLOCKS);
  if (status == SUCCESS) {
    used += sizes[block] = bytes;
    *at = block << OFFSET_BITS;
  }
  pthread_mutex_unlock(&mutex);
  return status;
}

int cuMemFree_v2(address at) {
  pthread_mutex_lock(&mutex);
  int status = allow(holds(at, 1));
  if (status == SUCCESS) {
    used -= sizes[at >> OFFSET_BITS];
    sizes[at >> OFFSET_BITS] = 0;
  }
  pthread_mutex_unlock(&mutex);
  return status;
}

int cuMemAllocAsync(address *at, uint64_t bytes) { return cuMemAlloc_v2(at, bytes); }
int cuMemFreeAsync(address at) { return cuMemFree_v2(at); }
int cuMemsetD8Async(address to, char value, uint64_t bytes) { return allow(holds(to, bytes)); }
int cuMemcpyHtoDAsync_v2(address to, void *from, uint64_t bytes) { return allow(holds(to, bytes)); }
int cuMemcpyDtoDAsync_v2(address to, address from, uint64_t bytes) { return allow(holds(to, bytes) && holds(from, bytes)); }

int cuMemcpyDtoHAsync_v2(void *to, address from, uint64_t bytes) {
  memset(to, 0, bytes);
  return allow(holds(from, bytes));
}

// A module is its PTX, and a kernel is which of its parameters have 64 bits.
int cuModuleLoadData(char **module, char *ptx) { return allow((*module = strdup(ptx)) != NULL); }

int cuModuleGetFunction(uint64_t **kernel, char *module, char *name) {
  char entry[256];
  snprintf(entry, sizeof entry, ".entry %s(", name);
  char *at = strstr(module, entry);
  if (!at) return NOT_FOUND;
  char *end = strchr(at, ')');
  *kernel = calloc(1, sizeof **kernel);
  for (int i = 0; (at = memmem(at + 1, end - at, ".param ", 7)); i++) **kernel |= (uint64_t)!strncmp(at + 7, ".u64", 4) << i;
  return SUCCESS;
}

int cuLaunchKernel(uint64_t *kernel, unsigned x, unsigned y, unsigned z, unsigned threads_x, unsigned threads_y, unsigned threads_z,
                   unsigned shared, void *stream, address **parameters) {
  int sound = x && y && z && x <= INT32_MAX && y <= 65535 && z <= 65535 && threads_x * threads_y * threads_z <= 1024 && shared <= 48 << 10;
  for (int i = 0; *kernel >> i; i++)
    if (*kernel >> i & 1 && is_address(*parameters[i])) sound &= holds(*parameters[i], 1);
  return allow(sound);
}

// The device is like an H100.
int cuDeviceGetAttribute(int *value, int attribute) {
  enum { THREADS = 1, SHARED_BYTES = 8, WARP = 10, PROCESSORS = 16, UNIFIED = 41, MAJOR = 75, POOLS = 115 };
  static const int values[] = {[THREADS] = 1024, [SHARED_BYTES] = 48 << 10, [WARP] = 32, [PROCESSORS] = 132, [UNIFIED] = 1, [MAJOR] = 9, [POOLS] = 1};
  *value = values[attribute];
  return SUCCESS;
}

int cuGetErrorName(int status, char **name) {
  *name = status == OUT_OF_MEMORY ? "CUDA_ERROR_OUT_OF_MEMORY" : "refused";
  return SUCCESS;
}

#define GIVES(name, type, value) int name(type *result) { return *result = value, SUCCESS; }
#define CREATES(name) GIVES(name, uint64_t, (uint64_t)malloc(1))
#define SUCCEEDS(name) int name() { return SUCCESS; }
#define FAILS(name) int name() { return INVALID_VALUE; }

GIVES(cuDriverGetVersion, int, 12090) GIVES(cuDeviceGetCount, int, 1) GIVES(cuDeviceTotalMem_v2, uint64_t, capacity())
CREATES(cuDevicePrimaryCtxRetain) CREATES(cuStreamCreate) CREATES(cuEventCreate) CREATES(cuDeviceGetDefaultMemPool)
CREATES(cuGraphInstantiateWithFlags) CREATES(cublasCreate_v2)
int cuStreamEndCapture(void *stream, uint64_t *graph) { return *graph = 1, SUCCESS; }

SUCCEEDS(cuInit) SUCCEEDS(cuDeviceGet) SUCCEEDS(cuDeviceGetName) SUCCEEDS(cuDevicePrimaryCtxRelease_v2) SUCCEEDS(cuModuleUnload)
SUCCEEDS(cuStreamSynchronize) SUCCEEDS(cuStreamDestroy_v2) SUCCEEDS(cuStreamWaitEvent) SUCCEEDS(cuEventRecord) SUCCEEDS(cuEventDestroy_v2)
SUCCEEDS(cuMemPoolSetAttribute) SUCCEEDS(cuMemPoolTrimTo) SUCCEEDS(cuStreamBeginCapture_v2) SUCCEEDS(cuStreamIsCapturing)
SUCCEEDS(cuGraphLaunch) SUCCEEDS(cuGraphDestroy) SUCCEEDS(cuGraphExecDestroy)
SUCCEEDS(cublasDestroy_v2) SUCCEEDS(cublasSetStream_v2) SUCCEEDS(cublasSetMathMode) SUCCEEDS(cublasGemmEx) SUCCEEDS(cublasGemmStridedBatchedEx)

FAILS(cuGetErrorString) FAILS(cuCtxGetCurrent) FAILS(cuCtxSynchronize) FAILS(cuEventSynchronize) FAILS(cuEventElapsedTime)
FAILS(cuMemGetInfo_v2) FAILS(cuMemHostAlloc) FAILS(cuMemFreeHost) FAILS(cuModuleLoadDataEx) FAILS(cublasGetVersion_v2)
FAILS(cuMemcpyHtoD_v2) FAILS(cuMemcpyDtoH_v2) FAILS(cuMemcpyDtoD_v2) FAILS(cuMemsetD8_v2)
