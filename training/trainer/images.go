package trainer

import "image"

// Images is a list of decoded images that several goroutines may read. Nobody may change an image that it gives.
type Images interface {
	Len() int
	Image(i int) (*image.Gray, error)
}

// Labelled is decoded images and a row of labels for each, which is empty where they have none.
type Labelled interface {
	Images
	Labels(i int) []bool
}

// InMemory is Images that are few enough for the heap.
type InMemory []*image.Gray

// Len is the number of images.
func (m InMemory) Len() int { return len(m) }

// Image never fails.
func (m InMemory) Image(i int) (*image.Gray, error) { return m[i], nil }

// Labels is empty.
func (InMemory) Labels(int) []bool { return nil }

// Subset is the images of a list at the given places, in that order.
type Subset struct {
	Of     Labelled
	Places []int32
}

// Len is the number of places.
func (s Subset) Len() int { return len(s.Places) }

// Image implements Images.
func (s Subset) Image(i int) (*image.Gray, error) { return s.Of.Image(int(s.Places[i])) }

// Labels implements Labelled.
func (s Subset) Labels(i int) []bool { return s.Of.Labels(int(s.Places[i])) }
