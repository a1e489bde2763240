// Package method is what a way to train must give the pipeline. Its subpackages are the methods.
package method

import (
	"context"
	"fmt"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/models/network"
	"github.com/currimae/currimae/models/weights"
	"github.com/currimae/currimae/training/dataset"
	"github.com/currimae/currimae/training/finetune"
	"github.com/currimae/currimae/training/pretrain"
)

// Method is the settings under a method's own key of a recipe. Snapshots depend on all of them but those under a
// sub-key named finetune.
type Method interface {
	// Validate reports the first of its own settings that cannot work with the shared ones.
	Validate(Setup) error
	// Plan may assume that Validate passed. It reads no file, and costs next to nothing.
	Plan(Setup) Plan
}

// Plan is what a run of a method consists of.
type Plan struct {
	// Stages is the number of stages of pretraining, each of which leaves a snapshot.
	Stages int
	// View is how the pretraining images are cached. It is zero where there are none.
	View dataset.View
	// Supervised asks for the labels of the pretraining images.
	Supervised bool
	// Pretrain lays out the stages. Weights and optimiser run on from each to the next.
	Pretrain func(context.Context, pretrain.Input) ([]pretrain.Stage, error)
	// Import takes the place of Pretrain for snapshots that were made elsewhere.
	Import func(stage int) (weights.Set, error)

	// Encoder declares what fine-tuning takes from a snapshot. The rest of a classifier starts fresh.
	Encoder    []weights.Spec
	Classifier func(network.Signature) network.Classifier
	Networks   []Network
	Finetune   finetune.Custom
	// Unread lists the shared settings, or groups of them, that have no effect under the method.
	Unread []string
}

// Network is a classifier that is fine-tuned and exported.
type Network struct {
	Name string
	// Stages are those, counted from 0, whose snapshots' mean it starts from. With none, it starts from scratch.
	Stages []int
}

// SnapshotName names the snapshot of a stage counted from 0.
func SnapshotName(stage int) string { return fmt.Sprintf("snapshot-%d", stage+1) }

// EachAndSoup fine-tunes every snapshot, and then their soup.
func EachAndSoup(stages int) (networks []Network) {
	soup := Network{Name: export.Soup}
	for stage := range stages {
		networks, soup.Stages = append(networks, Network{SnapshotName(stage), []int{stage}}), append(soup.Stages, stage)
	}
	return append(networks, soup)
}

// Last fine-tunes only the last snapshot, under a name.
func Last(name string, stages int) []Network { return []Network{{name, []int{stages - 1}}} }
