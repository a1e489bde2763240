// Package fastcpu is a GoMLX back end that wraps the Go one. It runs the operators that a transformer spends its
// time in on package kernels, and hands every other one to the wrapped back end, which has no way to take outside
// kernels. A computation runs on one core, in a fixed order, and in memory that is laid out when it is compiled.
//
// It needs Linux and AVX-512. Elsewhere the package is empty.
package fastcpu
