// Package kernels holds the AVX-512 arithmetic of a transformer's training step. Each function works on one core
// and in a fixed order. On other processors the package is empty, and GoMLX's own kernels do the work.
package kernels
