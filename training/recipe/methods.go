package recipe

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/currimae/currimae/export"
	"github.com/currimae/currimae/training/method"
	"github.com/currimae/currimae/training/method/baseline"
	"github.com/currimae/currimae/training/method/currimae"
	"github.com/currimae/currimae/training/method/gxmae"
	"github.com/currimae/currimae/training/method/hip"
	"github.com/currimae/currimae/training/method/plainmae"
)

// Methods is the registry. Each field is a method.Method, whose key is both its name and the place of its settings.
type Methods struct {
	CurriMAE currimae.Settings `json:"currimae,omitzero" yaml:"currimae"`

	MAE plainmae.Settings `json:"mae,omitzero" yaml:"mae"`

	GXMAE gxmae.Settings `json:"gxmae,omitzero" yaml:"gxmae"`

	Hip hip.Settings `json:"hip,omitzero" yaml:"hip"`

	Scratch    baseline.Scratch    `json:"-" yaml:"scratch"`
	Supervised baseline.Supervised `json:"supervised,omitzero" yaml:"supervised"`
	Outside    baseline.Outside    `json:"-" yaml:"outside"`
}

// outside is the method that reads a recipe's init files.
const outside = "outside"

// byName returns the settings of every method.
func (m Methods) byName() map[string]method.Method {
	all := map[string]method.Method{}
	for field, value := range reflect.ValueOf(m).Fields() {
		all[field.Tag.Get("yaml")] = value.Interface().(method.Method)
	}
	return all
}

// Own is the settings of the recipe's method, or nil if there is no such method.
func (r Recipe) Own() method.Method { return r.byName()[r.Method] }

// Reads reports whether a setting, as With takes it, is not one of another method's.
func (r Recipe) Reads(setting string) bool {
	key, _, _ := strings.Cut(setting, "=")
	key, _, _ = strings.Cut(key, ".")
	key = strings.TrimSpace(key)
	return key == r.Method || r.byName()[key] == nil
}

// Idle returns those of the settings, as With takes them, that are shared but have no effect in a valid recipe.
func (r Recipe) Idle(settings []string) []string {
	plan := r.Plan()
	unread := plan.Unread
	if plan.Pretrain == nil {
		unread = append(unread, "pretrain")
	}
	if r.Model.Kind == method.ResNet && !slices.Contains(unread, "model") {
		unread = append(unread, "finetune.pooling", "finetune.drop_path", "finetune.layer_decay", "model.patch", "model.width", "model.depth", "model.heads")
	}
	for phase, constant := range map[string]bool{"pretrain": r.Pretrain.ConstantRate, "finetune": r.Finetune.ConstantRate} {
		if constant {
			unread = append(unread, phase+".warmup", phase+".min_rate")
		}
	}
	return slices.DeleteFunc(slices.Clone(settings), func(setting string) bool {
		key, _, _ := strings.Cut(strings.ReplaceAll(setting, " ", ""), "=")
		return !slices.ContainsFunc(unread, func(group string) bool { return strings.HasPrefix(key+".", group+".") })
	})
}

// Plan is what a run of a valid recipe consists of.
func (r Recipe) Plan() method.Plan { return r.Own().Plan(r.Setup) }

// Networks names those that a run trains and exports, in their order. Only a method with ensembles has a student.
func (r Recipe) Networks() (names []string) {
	for _, network := range r.Plan().Networks {
		names = append(names, network.Name)
	}
	if r.Student.Enabled && len(export.Candidates(names)) > 1 {
		names = append(names, export.Student)
	}
	return names
}

// HasStudent reports whether a run distils one.
func (r Recipe) HasStudent() bool { return slices.Contains(r.Networks(), export.Student) }

// From returns the settings that make a recipe start from files of weights, if there are any.
func From(files []string) []string {
	if len(files) == 0 {
		return nil
	}
	list, _ := json.Marshal(files) // strings never fail, and JSON is YAML
	return []string{"method=" + outside, "init=" + string(list)}
}
