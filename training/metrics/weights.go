package metrics

// lanes is how many weightings of the images are measured in one pass.
const lanes = 8

// weights holds a count for each lane, two to a word, so that one addition serves two lanes. As a struct
// of four words it stays in registers.
type weights struct{ a, b, c, d uint64 }

func pack(counts *[lanes]uint32) weights {
	pair := func(lane int) uint64 { return uint64(counts[lane]) | uint64(counts[lane+1])<<32 }
	return weights{pair(0), pair(2), pair(4), pair(6)}
}

func (w weights) unpack() [lanes]uint32 {
	return [lanes]uint32{
		uint32(w.a), uint32(w.a >> 32), uint32(w.b), uint32(w.b >> 32),
		uint32(w.c), uint32(w.c >> 32), uint32(w.d), uint32(w.d >> 32),
	}
}

func (w weights) plus(other weights) weights {
	return weights{w.a + other.a, w.b + other.b, w.c + other.c, w.d + other.d}
}

// weighting says how often each image counts.
type weighting []weights

// evenly counts every image once, in the first lane.
func evenly(images int) weighting {
	all := make(weighting, images)
	for image := range all {
		all[image].a = 1
	}
	return all
}

func (w weighting) sum(images []int32) (total weights) {
	for _, image := range images {
		total = total.plus(w[image])
	}
	return total
}
