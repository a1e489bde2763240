package run

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// changed returns an error that names the first input that differs.
func changed(before, now map[string]any) error {
	if before["method"] != now["method"] {
		return firstDifference(".the method", before["method"], now["method"])
	}
	var trees [2]any
	for i, inputs := range []map[string]any{before, now} {
		text, err := json.Marshal(inputs)
		if err != nil {
			return err
		}
		if err := json.Unmarshal(text, &trees[i]); err != nil {
			return err
		}
	}
	return firstDifference("", trees[0], trees[1])
}

func firstDifference(path string, before, now any) error {
	branches, isTree := before.(map[string]any)
	others, stillTree := now.(map[string]any)
	if !isTree || !stillTree {
		if reflect.DeepEqual(before, now) {
			return nil
		}
		if strings.HasSuffix(path, " data") { // a fingerprint tells a person nothing
			return fmt.Errorf("%s has changed", path[1:])
		}
		return fmt.Errorf("%s was %v and is now %v", path[1:], before, now)
	}
	keys := slices.AppendSeq(slices.Collect(maps.Keys(branches)), maps.Keys(others))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		if err := firstDifference(path+"."+key, branches[key], others[key]); err != nil {
			return err
		}
	}
	return nil
}
