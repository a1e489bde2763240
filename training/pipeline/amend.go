package pipeline

import (
	"cmp"
	"context"

	"github.com/currimae/currimae/models/accept"
	"github.com/currimae/currimae/models/bundle"
)

// RuleChanges replace single rules of a recipe or a bundle. What is nil stays.
type RuleChanges struct {
	Modalities, BodyParts, Views []string
	AgeFrom, AgeBelow            *float64
}

func (c RuleChanges) apply(rules accept.Rules) (accept.Rules, error) {
	for list, changed := range map[*[]string][]string{&rules.Modalities: c.Modalities, &rules.BodyParts: c.BodyParts, &rules.Views: c.Views} {
		if changed != nil {
			*list = trimmed(changed)
		}
	}
	rules.AgeFrom, rules.AgeBelow = *cmp.Or(c.AgeFrom, &rules.AgeFrom), *cmp.Or(c.AgeBelow, &rules.AgeBelow)
	return rules, rules.Validate()
}

// amend writes o.Bundle again with other rules, another pixel check or another default model.
func (o ExportOptions) amend(ctx context.Context) error {
	source, err := bundle.Open(o.Bundle)
	if err != nil {
		return err
	}
	rules, err := o.Rules.apply(source.Accept)
	if err != nil {
		return err
	}
	files := map[string][]byte{}
	if err := o.addPixelCheck(ctx, files, nil, rules, source.Preprocess); err != nil {
		return err
	}
	manifest, err := source.Amend(o.Out, bundle.Amendment{Files: files, Manifest: func(m *bundle.Manifest) {
		m.Accept, m.Default = rules, cmp.Or(o.Default, m.Default)
	}})
	if err != nil {
		return err
	}
	return report(o.Results, o.Out, manifest)
}
