package manifest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"

	"github.com/pgsteady/pgsteady/internal/kube"
)

// otherNames are what other operators, and Kubernetes itself, call our fields.
var otherNames = map[string]string{
	"replicas": "instances", "numberOfInstances": "instances", "imageName": "image", "dockerImage": "image", "postgresVersion": "version",
	"volume": "storage", "class": "storageClassName", "users": "roles", "pg_hba": "hba", "connectionPooler": "pooler",
}

// correctNames notes the likely fix for each field that a schema lacks, by its path. It renames those that are misspelt.
func correctNames(path string, value any, schema, parent *structuralschema.Structural, fixes map[string]string) {
	if items, isList := value.([]any); isList && schema.Items != nil {
		for i, item := range items {
			correctNames(fmt.Sprintf("%s[%d]", path, i), item, schema.Items, nil, fixes)
		}
	}
	fields, _ := value.(map[string]any)
	if len(schema.Properties) == 0 || schema.XPreserveUnknownFields {
		return
	}
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		field := strings.TrimPrefix(path+"."+name, ".")
		if _, isKnown := schema.Properties[name]; !isKnown {
			meant := nameLike(name, fields, schema)
			fixes[field] = cmp.Or(elsewhere(path, name, schema, parent), meant)
			if fixes[field] != meant || meant == "" {
				continue
			}
			fields[meant] = fields[name]
			delete(fields, name)
			name = meant
		}
		correctNames(field, fields[name], new(schema.Properties[name]), schema, fixes)
	}
}

// nameLike considers only the fields that are not given.
func nameLike(name string, given map[string]any, schema *structuralschema.Structural) string {
	free := slices.DeleteFunc(slices.Sorted(maps.Keys(schema.Properties)), func(known string) bool {
		_, isGiven := given[known]
		return isGiven
	})
	at := slices.IndexFunc(free, func(known string) bool {
		return known == otherNames[name] || len(name) > 5 && strings.HasPrefix(known, name)
	})
	if nearest := kube.Nearest(name, free); nearest != "" || at < 0 {
		return nearest
	}
	return free[at]
}

// elsewhere finds the place of a field that is indented by one level too many or too few.
func elsewhere(path, name string, schema, parent *structuralschema.Structural) string {
	if _, isAbove := cmp.Or(parent, schema).Properties[name]; isAbove {
		return path[:strings.LastIndex(path, ".")+1] + name
	}
	for _, below := range slices.Sorted(maps.Keys(schema.Properties)) {
		if _, isBelow := schema.Properties[below].Properties[name]; isBelow && below != "status" && otherNames[name] == "" {
			return strings.TrimPrefix(path+"."+below+"."+name, ".")
		}
	}
	return ""
}
