package onnxrt

// #include <malloc.h>
// #include <signal.h>
import "C"

// ReturnFreeMemory hands the C heap's free pages back to the system. Loading a network frees as much as it
// keeps, in holes between the weights that glibc would otherwise hold for ever.
func ReturnFreeMemory() {
	C.malloc_trim(0)
}

// KeepStopSignals notes the handlers of SIGINT, SIGTERM and SIGHUP, and returns a function that puts them back.
// CUDA's libraries can install their own as they start, which turns a clean stop into a crash of Go's runtime.
func KeepStopSignals() (restore func()) {
	handlers := map[C.int]*C.struct_sigaction{C.SIGINT: {}, C.SIGTERM: {}, C.SIGHUP: {}}
	for signal, handler := range handlers {
		C.sigaction(signal, nil, handler)
	}
	return func() {
		for signal, handler := range handlers {
			C.sigaction(signal, handler, nil)
		}
	}
}
