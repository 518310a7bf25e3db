package v1

import (
	"fmt"
	"maps"
	"slices"
)

// These limit a resource where its schema does not, as in Kubernetes' own types. A render cannot be
// cancelled, and CUE's time grows with the square of a map's size, so the total alone would allow
// renders of ten seconds. See docs/limits.md.
const (
	mostEntries = 1024
	mostValues  = 32768
)

// CheckSize refuses a resource whose spec is past a limit, and names the field.
func CheckSize(resource map[string]any) error {
	var values int
	if err := checkValue(resource["spec"], &values); err != nil {
		return fmt.Errorf("spec%w", err)
	}
	if values > mostValues {
		return fmt.Errorf("spec: has %d values in all, and may have %d", values, mostValues)
	}
	return nil
}

// checkValue returns an error that starts with the path below value.
func checkValue(value any, values *int) error {
	*values++
	fields, _ := value.(map[string]any)
	items, _ := value.([]any)
	switch entries := len(fields) + len(items); {
	case entries == 0:
		return nil
	case entries > mostEntries:
		return fmt.Errorf(": has %d entries, and no list or map may have more than %d", entries, mostEntries)
	}
	// In order, since a message that varies would be a new status in each pass.
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if err := checkValue(fields[name], values); err != nil {
			return fmt.Errorf(".%s%w", name, err)
		}
	}
	for index, item := range items {
		if err := checkValue(item, values); err != nil {
			return fmt.Errorf("[%d]%w", index, err)
		}
	}
	return nil
}
