package rules

import "cuelang.org/go/cue"

// DefaultImages returns the image of a new cluster by major version, whether the settings, the built-in rules or extra rules choose it.
func (r *Rules) DefaultImages() (images map[string]string, err error) {
	compiled, err := r.packages["postgres"]()
	if err != nil {
		return nil, err
	}
	settings := cue.ParsePath("settings")
	if err := compiled.FillPath(settings, r.settings).LookupPath(settings).LookupPath(cue.ParsePath("images")).Decode(&images); err != nil {
		return nil, explain(err)
	}
	return images, nil
}
