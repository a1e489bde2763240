// Package hip is the anatomy-aware masked autoencoder of van Beusekom (2025), for osteoarthritis of the hip.
package hip
