package onnxrt

// #include <malloc.h>
import "C"

// ReturnFreeMemory hands the C heap's free pages back to the system. Loading a network frees as much as it
// keeps, in holes between the weights that glibc would otherwise hold for ever.
func ReturnFreeMemory() {
	C.malloc_trim(0)
}
