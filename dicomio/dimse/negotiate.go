package dimse

import (
	"slices"
	"strings"

	"github.com/suyashkumar/dicom/pkg/uid"

	"github.com/currimae/currimae/dicomio"
)

const dicomRoot = "1.2.840.10008."

var (
	decodable = dicomio.TransferSyntaxes()
	// lossy lists those of them that may lose information, after "1.2.840.10008.1.2.4.".
	lossy = []string{"50", "51", "53", "55", "81", "91", "203"}

	// The standard's storage classes lie under 5.1.4.1.1, but for these (PS3.6 table A-1).
	storageElsewhere = []string{"1.3.10", "5.1.1.27", "5.1.1.29", "5.1.1.30", "5.1.4.34.1", "5.1.4.34.7", "5.1.4.34.10",
		"5.1.4.38.1", "5.1.4.39.1", "5.1.4.43.1", "5.1.4.44.1", "5.1.4.45.1"}
	// queriesAmongStorage lie there too, and are other services.
	queriesAmongStorage = []string{"200.4", "200.5", "200.6", "201.2", "201.3", "201.4", "201.5", "201.6"}
)

// isStorage takes any private class for storage, as a refusal would fail the sender's whole job.
func isStorage(class string) bool {
	standard, isStandard := strings.CutPrefix(class, dicomRoot)
	if !isStandard {
		return class != "" && len(class) <= maxUID
	}
	if kind, found := strings.CutPrefix(standard, "5.1.4.1.1."); found {
		return len(class) <= maxUID && !slices.Contains(queriesAmongStorage, kind)
	}
	return slices.Contains(storageElsewhere, standard)
}

// answer takes the first lossless syntax that is decoded, and a lossy one only for want of that:
// a sender compresses to whatever is accepted.
func answer(proposal presentation) presentation {
	// A refusal names a syntax too, which has no meaning.
	reply := presentation{id: proposal.id, class: proposal.class, result: noClass, syntaxes: []string{uid.ImplicitVRLittleEndian}}
	if proposal.class != verification && !isStorage(proposal.class) {
		return reply
	}
	reply.result = noSyntax
	for _, syntax := range proposal.syntaxes {
		if !slices.Contains(decodable, syntax) {
			continue
		}
		lossless := !slices.Contains(lossy, strings.TrimPrefix(syntax, dicomRoot+"1.2.4."))
		if lossless || reply.result != accepted {
			reply.result, reply.syntaxes[0] = accepted, syntax
		}
		if lossless {
			break
		}
	}
	return reply
}
